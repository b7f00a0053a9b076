/* FFTW. Plans are estimated rather than measured: that is instant, and gives the same bits in every run. */
#include <fftw3.h>
#include <pthread.h>

#include "gpu/cpu/cpu.h"
#include "gpu/cpu/threads.h"

enum { KEPT_PLANS = 64 };

typedef struct {
    FftKind kind;
    int width, height;
    bool aligned;
    fftwf_plan plan;
} KeptPlan;

typedef struct {
    const GpuFft *fft;
    fftwf_plan plan;
} Transforms;

/* FFTW's planner is not thread-safe; running a plan is. */
static pthread_mutex_t planner_lock = PTHREAD_MUTEX_INITIALIZER;
static KeptPlan kept[KEPT_PLANS];
static int kept_count;

static bool planes_are_aligned(const GpuFft *fft) {
    return !fftwf_alignment_of(fft->source) && !fftwf_alignment_of(fft->target) &&
           (fft->count == 1 || (!fftwf_alignment_of(fft->source + fft_plane_floats(fft, false)) &&
                                !fftwf_alignment_of(fft->target + fft_plane_floats(fft, true))));
}

static fftwf_plan make_plan(const GpuFft *fft, bool aligned) {
    const unsigned flags = FFTW_ESTIMATE | (aligned ? 0 : FFTW_UNALIGNED);
    fftwf_complex *source = (fftwf_complex *)fft->source, *target = (fftwf_complex *)fft->target;
    if (fft->kind == FFT_REAL_FORWARD)
        return fftwf_plan_dft_r2c_2d(fft->height, fft->width, fft->source, target, flags);
    if (fft->kind == FFT_REAL_INVERSE)
        return fftwf_plan_dft_c2r_2d(fft->height, fft->width, source, fft->target, flags);
    const int sign = fft->kind == FFT_COMPLEX_FORWARD ? FFTW_FORWARD : FFTW_BACKWARD;
    return fftwf_plan_dft_2d(fft->height, fft->width, source, target, sign, flags);
}

/* Call with the lock held. Once the table is full, further plans belong to the caller. */
static fftwf_plan find_plan(const GpuFft *fft, bool *callers) {
    const bool aligned = planes_are_aligned(fft);
    *callers = false;
    for (const KeptPlan *old = kept; old < kept + kept_count; old++)
        if (old->kind == fft->kind && old->width == fft->width && old->height == fft->height &&
            old->aligned == aligned)
            return old->plan;
    fftwf_plan plan = make_plan(fft, aligned);
    *callers = kept_count == KEPT_PLANS;
    if (plan && !*callers)
        kept[kept_count++] = (KeptPlan){fft->kind, fft->width, fft->height, aligned, plan};
    return plan;
}

static void transform_planes(const void *context, int first, int last) {
    const Transforms *work = context;
    const GpuFft *fft = work->fft;
    for (size_t i = (size_t)first; i < (size_t)last; i++) {
        float *source = fft->source + i * fft_plane_floats(fft, false);
        float *target = fft->target + i * fft_plane_floats(fft, true);
        if (fft->kind == FFT_REAL_FORWARD)
            fftwf_execute_dft_r2c(work->plan, source, (fftwf_complex *)target);
        else if (fft->kind == FFT_REAL_INVERSE)
            fftwf_execute_dft_c2r(work->plan, (fftwf_complex *)source, target);
        else
            fftwf_execute_dft(work->plan, (fftwf_complex *)source, (fftwf_complex *)target);
    }
}

void cpu_fft(BackendStream *stream, const GpuFft *fft) {
    cpu_begin_work(stream);
    bool mine;
    pthread_mutex_lock(&planner_lock);
    const Transforms work = {fft, find_plan(fft, &mine)};
    pthread_mutex_unlock(&planner_lock);
    if (!work.plan) {
        (void)FAIL_NO_MEMORY(&stream->problem);
        return;
    }
    cpu_parallel(transform_planes, &work, fft->count);
    if (mine) {
        pthread_mutex_lock(&planner_lock);
        fftwf_destroy_plan(work.plan);
        pthread_mutex_unlock(&planner_lock);
    }
}
