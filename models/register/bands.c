#include "models/register/bands.h"

#include "gpu/kernels/register/stack.h"
#include "models/image/warp.h"

static bool is_one_image(const BandsJob *job) {
    return job->job.image_count == 1;
}

static Raster raster_of(const BandsJob *job, int band) {
    return (Raster){job->job.images[is_one_image(job) ? 0 : band], job->bands[band].has_alpha};
}

static bool is_aligned(const Band *band) {
    return band->result.verdict == VERDICT_MATCH;
}

/* Registers every band that is not yet aligned against one that is. */
static Status align_to(GpuStream *stream, BandsJob *job, const GreyPyramid *pyramids, int via,
                       ImagePair *pairs) {
    int count = 0;
    for (int i = 0; i < job->count; i++)
        if (!is_aligned(&job->bands[i]))
            pairs[count++] = (ImagePair){pyramids[i], pyramids[via], job->options};
    for (int i = 0; via != job->reference && i < count; i++)
        pairs[i].options.search = SEARCH_NEAR;
    if (count > 0)
        TRY(register_pairs(stream, pairs, count));
    const ImagePair *pair = pairs;
    for (Band *band = job->bands; band < job->bands + job->count; band++) {
        if (is_aligned(band))
            continue;
        const Registration result = pair++->result;
        if (via == job->reference || result.verdict == VERDICT_MATCH) {
            band->result = result;
            band->result.matrix =
                matrix_normalised(matrix_product(job->bands[via].result.matrix, result.matrix));
            band->via = via;
        }
    }
    return STATUS_OK;
}

/* Infrared may share little with blue, but each resembles its neighbour, so aligned bands serve in turn. */
static Status align_all(GpuStream *stream, BandsJob *job, const GreyPyramid *pyramids, ImagePair *pairs) {
    const Bounds whole = pyramid_bounds(&pyramids[job->reference]);
    for (int i = 0; i < job->count; i++)
        job->bands[i].result = (Registration){VERDICT_NO_MATCH};
    job->bands[job->reference].via = job->reference;
    job->bands[job->reference].result =
        (Registration){VERDICT_MATCH, matrix_identity(), .overlap = 1, .centre = bounds_centre(whole)};
    uint32_t served = 0;
    for (int via = 0; via < job->count; via++) {
        if (is_aligned(&job->bands[via]) && !(served >> via & 1)) {
            TRY(align_to(stream, job, pyramids, via, pairs));
            served |= 1U << via;
            via = -1;
        }
    }
    return STATUS_OK;
}

static void draw_stack(GpuStream *stream, const BandsJob *job) {
    const size_t bytes = (size_t)job->count * sizeof(Layer);
    Layer *layers = gpu_host_scratch(stream, bytes);
    if (!layers)
        return;
    for (int i = 0; i < job->count; i++) {
        const Raster source = raster_of(job, i);
        layers[i] = (Layer){source, is_one_image(job) ? i : 0, is_one_image(job) ? 1 : raster_bands(source),
                            matrix_for_kernels(matrix_inverse(job->bands[i].result.matrix))};
    }
    GPU_RUN(stream, stack_layers, {job->stack.image.width, job->stack.image.height},
            gpu_input(stream, layers, bytes), job->count, job->interpolation,
            raster_output(stream, job->stack));
}

static Status check_bands(BandsJob *job) {
    for (int i = 0; i < job->count; i++) {
        char subject[40];
        (void)snprintf(subject, sizeof subject, "Bands %d and %d", i, job->reference);
        TRY(registration_check(&job->bands[i].result, subject, &job->job.problem));
    }
    return STATUS_OK;
}

static Status run_bands(GpuStream *stream, BandsJob *job) {
    GreyPyramid *pyramids = gpu_host_scratch(stream, (size_t)job->count * sizeof *pyramids);
    ImagePair *pairs = gpu_host_scratch(stream, (size_t)job->count * sizeof *pairs);
    if (!pyramids || !pairs)
        return gpu_wait(stream);
    GPU_EACH(stream, i, job->count) {
        const Raster raster = raster_of(job, i);
        pyramids[i] = grey_pyramid(
            stream,
            is_one_image(job) ? band_to_plane(stream, raster, i) : raster_to_plane(stream, raster, NULL), 0);
    }
    TRY(align_all(stream, job, pyramids, pairs));
    if (check_bands(job) == STATUS_OK && job->stack.image.data)
        draw_stack(stream, job);
    return gpu_wait(stream);
}

/* A capture's bands are a batch in themselves. */
static Status run_captures(GpuStream *stream, Job **jobs, int count) {
    for (int i = 0; i < count; i++)
        TRY(run_bands(stream, (BandsJob *)jobs[i]));
    return STATUS_OK;
}

const JobKind BANDS_JOB = {"bands", run_captures};
