/* cuFFT. A plan fixes the number of planes, so a batch runs as powers of two, which keeps plans few. Plans
 * own no work memory: it comes from the pool for each run. */
#include <cufft.h>
#include <stdlib.h>

#include "gpu/cuda/module.h"

enum { CACHED_PLANS = 256 };

typedef struct {
    cufftType type;
    int width, height, count;
    cufftHandle handle;
    size_t work_bytes;
    uint64_t last_use; /* 0 for an empty place */
} Plan;

typedef struct FftPlans {
    Plan plans[CACHED_PLANS];
    uint64_t clock;
} FftPlans;

static bool check_fft(BackendStream *stream, cufftResult result) {
    return cuda_check_library(stream, "cuFFT", (int)result, CUFFT_ALLOC_FAILED);
}

static bool make_plan(BackendStream *stream, Plan *plan) {
    int sides[] = {plan->height, plan->width};
    const int rank = plan->height > 1 ? 2 : 1;
    if (!check_fft(stream, cufftCreate(&plan->handle)))
        return false;
    if (check_fft(stream, cufftSetAutoAllocation(plan->handle, 0)) &&
        check_fft(stream, cufftMakePlanMany(plan->handle, rank, sides + 2 - rank, NULL, 1, 0, NULL, 1, 0,
                                            plan->type, plan->count, &plan->work_bytes)) &&
        check_fft(stream, cufftSetStream(plan->handle, stream->stream)))
        return true;
    cufftDestroy(plan->handle);
    return false;
}

static Plan *find_plan(BackendStream *stream, Plan wanted) {
    Plan *plans = stream->fft_plans->plans, *oldest = plans;
    for (Plan *plan = plans; plan < plans + CACHED_PLANS; plan++) {
        if (plan->last_use && plan->type == wanted.type && plan->width == wanted.width &&
            plan->height == wanted.height && plan->count == wanted.count)
            return plan;
        if (plan->last_use < oldest->last_use)
            oldest = plan;
    }
    if (oldest->last_use) {
        cuda_check(stream, cudaStreamSynchronize(stream->stream));
        cufftDestroy(oldest->handle);
    }
    *oldest = wanted;
    return make_plan(stream, oldest) ? oldest : NULL;
}

static cufftResult execute(cufftHandle handle, const GpuFft *fft) {
    cufftComplex *source = (cufftComplex *)fft->source, *target = (cufftComplex *)fft->target;
    if (fft->kind == FFT_REAL_FORWARD)
        return cufftExecR2C(handle, fft->source, target);
    if (fft->kind == FFT_REAL_INVERSE)
        return cufftExecC2R(handle, source, fft->target);
    return cufftExecC2C(handle, source, target,
                        fft->kind == FFT_COMPLEX_FORWARD ? CUFFT_FORWARD : CUFFT_INVERSE);
}

static void transform(BackendStream *stream, const GpuFft *fft) {
    static const cufftType types[] = {[FFT_REAL_FORWARD] = CUFFT_R2C,
                                      [FFT_REAL_INVERSE] = CUFFT_C2R,
                                      [FFT_COMPLEX_FORWARD] = CUFFT_C2C,
                                      [FFT_COMPLEX_INVERSE] = CUFFT_C2C};
    Plan *plan = find_plan(stream, (Plan){types[fft->kind], fft->width, fft->height, .count = fft->count});
    if (!plan)
        return;
    plan->last_use = ++stream->fft_plans->clock;
    void *work = NULL;
    if (plan->work_bytes > 0 && !cuda_check(stream, cudaMallocAsync(&work, plan->work_bytes, stream->stream)))
        return;
    if (!work || check_fft(stream, cufftSetWorkArea(plan->handle, work)))
        check_fft(stream, execute(plan->handle, fft));
    if (work)
        cuda_check(stream, cudaFreeAsync(work, stream->stream));
}

/* Largest piece first: each then starts an even number of planes in, and so stays aligned. */
void cuda_fft(BackendStream *stream, const GpuFft *fft) {
    if (!stream->fft_plans)
        stream->fft_plans = calloc(1, sizeof *stream->fft_plans);
    if (!stream->fft_plans)
        cuda_check(stream, cudaErrorMemoryAllocation);
    GpuFft piece = *fft;
    for (int left = fft->count; left > 0 && stream->problem.status == STATUS_OK; left -= piece.count) {
        piece.count = 1 << (31 - __builtin_clz((unsigned)left));
        transform(stream, &piece);
        piece.source += (size_t)piece.count * fft_plane_floats(fft, false);
        piece.target += (size_t)piece.count * fft_plane_floats(fft, true);
    }
}

void cuda_free_fft_plans(BackendStream *stream) {
    for (int i = 0; stream->fft_plans && i < CACHED_PLANS; i++)
        if (stream->fft_plans->plans[i].last_use)
            cufftDestroy(stream->fft_plans->plans[i].handle);
    free(stream->fft_plans);
}
