#include "models/register/pair.h"

#include "gpu/kernels/register/overlay.h"
#include "models/image/warp.h"
#include "models/register/search.h"

static Raster raster_of(const PairJob *job, int which) {
    return (Raster){job->job.images[which], job->has_alpha[which]};
}

static GreyPyramid pyramid_of(GpuStream *stream, const PairJob *job, int which) {
    const Image *mask = job->masks[which] ? &job->job.images[job->masks[which]] : NULL;
    return grey_pyramid(stream, raster_to_plane(stream, raster_of(job, which), mask), 0);
}

static void draw(GpuStream *stream, const PairJob *job, const ImagePair *pair) {
    const Projection to_a = {matrix_for_kernels(matrix_inverse(job->result.matrix))};
    const Raster target = raster_output(stream, job->picture);
    if (job->drawing == DRAW_WARPED) {
        raster_warp(stream, raster_of(job, 0), to_a, INTERPOLATE_CUBIC, target);
        return;
    }
    const MaskedPlane b = pair->b.levels[0];
    const MaskedPlane a = plane_warp(stream, pair->a.levels[0], to_a, INTERPOLATE_LINEAR, b.width, b.height);
    Tone *tones = GPU_SCRATCH(stream, Tone, 2);
    GPU_RUN(stream, measure_tones, {2, 1}, {a, b}, tones);
    GPU_RUN(stream, draw_overlay, {b.width, b.height}, {a.data, b.data}, tones, target.image.data);
}

static Status run_pairs(GpuStream *stream, Job **jobs, int count) {
    ImagePair *pairs = gpu_host_scratch(stream, (size_t)count * sizeof *pairs);
    if (!pairs)
        return gpu_wait(stream);
    GPU_EACH(stream, i, count) {
        const PairJob *job = (PairJob *)jobs[i];
        pairs[i] = (ImagePair){.options = job->options, .points = job->points};
        GPU_EACH(stream, which, 2)
            *(which ? &pairs[i].b : &pairs[i].a) = pyramid_of(stream, job, which);
    }
    TRY(register_pairs(stream, pairs, count));
    GPU_EACH(stream, i, count) {
        PairJob *job = (PairJob *)jobs[i];
        job->result = pairs[i].result;
        if (registration_check(&job->result, "The images", &job->job.problem) == STATUS_OK &&
            job->drawing != DRAW_NOTHING)
            draw(stream, job, &pairs[i]);
    }
    return gpu_wait(stream);
}

const JobKind PAIR_JOB = {"register", run_pairs, search_warm_up};
