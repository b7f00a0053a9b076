#include "models/anomalies/rx.h"

#include "gpu/kernels/anomalies/global.h"
#include "gpu/kernels/anomalies/window.h"

enum { MOST_CHUNKS = 256, MOST_WINDOW_SUMS = 1 << 30 };

/* A strip's memory: the CPU wants it in its cache, and a GPU wants many rows at once. */
static const size_t STRIP_BYTES[DEVICE_KINDS] = {[DEVICE_CPU] = 2 << 20, [DEVICE_CUDA] = 256 << 20};

typedef struct {
    RxJob *job;
    Raster raster;
    Whitening whitening;
    int chunks, terms;
    double *chunk_sums;
    RxReport report;
} Scan;

static void start_sums(GpuStream *stream, Scan *scan, bool centred) {
    const int bands = scan->whitening.bands;
    scan->chunks = min_i(divide_up((int)image_pixels(scan->raster.image), MOMENT_TILE), MOST_CHUNKS);
    scan->terms = centred ? term_count(bands) : term_at(bands, 0) + 1;
    scan->chunk_sums = gpu_host_scratch(stream, (size_t)(scan->chunks * scan->terms) * sizeof(double));
    GPU_RUN(stream, sum_moments, {scan->chunks, 1}, scan->raster,
            centred ? gpu_input(stream, scan->whitening.mean, sizeof scan->whitening.mean) : NULL,
            scan->terms, GPU_OUTPUT(stream, scan->chunk_sums, scan->chunks * scan->terms));
}

static void finish_sums(Scan *scan, bool centred) {
    double sums[RX_MOST_TERMS] = {0};
    for (int i = 0; i < scan->chunks * scan->terms; i++)
        sums[i % scan->terms] += scan->chunk_sums[i];
    scan->job->pixels = (size_t)sums[0];
    if (centred)
        whitening_from_moments(sums, &scan->whitening);
    for (int band = 0; !centred && band < scan->whitening.bands; band++)
        scan->whitening.mean[band] = sums[term_at(1 + band, 0)] / fmax(sums[0], 1);
}

/* The mean comes first, because counts near 19,000 that vary by 10 would lose digits to their squares. */
static Status measure_backgrounds(GpuStream *stream, Scan *scans, int count) {
    for (int centred = 0; centred < 2; centred++) {
        GPU_EACH(stream, i, count)
            start_sums(stream, &scans[i], centred);
        TRY(gpu_wait(stream));
        for (int i = 0; i < count; i++)
            finish_sums(&scans[i], centred);
    }
    return STATUS_OK;
}

static void score_windows(GpuStream *stream, const Scan *scan, const Whitening *whitening) {
    const Image image = scan->raster.image;
    const RxOptions options = scan->job->options;
    const int rank = scan->whitening.rank, terms = term_count(rank);
    const size_t row_sums = (size_t)image.width * (size_t)terms;
    const size_t fitting =
        STRIP_BYTES[gpu_stream_device(stream)->kind] / (row_sums * (sizeof(NestedSums) + sizeof(double)));
    const int most_rows = clamp_i((int)fitting, 1, image.height);
    float *whitened = GPU_SCRATCH(stream, float, image_pixels(image) * rank);
    GPU_RUN(stream, score_globally, {image.width, image.height}, scan->raster, whitening, whitened);
    Strip strip = {whitened,
                   image.width,
                   image.height,
                   rank,
                   options.window / 2,
                   options.guard / 2,
                   .carried = GPU_SCRATCH(stream, NestedSums, row_sums),
                   .columns = GPU_SCRATCH(stream, NestedSums, row_sums * most_rows),
                   .rings = GPU_SCRATCH(stream, double, row_sums *most_rows)};
    for (; strip.top < image.height; strip.top += strip.rows) {
        strip.rows = min_i(most_rows, image.height - strip.top);
        GPU_RUN(stream, slide_down, {terms, image.width}, strip);
        GPU_RUN(stream, slide_across, {terms, strip.rows}, strip);
        GPU_RUN(stream, score_locally, {image.width, strip.rows}, strip, whitening, scan->report);
    }
}

static void score(GpuStream *stream, Scan *scan) {
    RxJob *job = scan->job;
    const Image image = scan->raster.image;
    job->rank = scan->whitening.rank;
    job->threshold = chi_squared_threshold(max_i(job->rank, 1), job->options.false_alarm);
    scan->report =
        (RxReport){job->threshold, job->map ? GPU_OUTPUT(stream, job->map, image_pixels(image)) : NULL,
                   job->map ? NULL : GPU_SCRATCH(stream, Outlier, rx_outlier_room(image)),
                   rx_outlier_room(image), GPU_SCRATCH(stream, int, 1)};
    gpu_zero(stream, scan->report.count, sizeof(int));
    const Whitening *whitening = gpu_input(stream, &scan->whitening, sizeof scan->whitening);
    if (job->options.window > 0 && job->rank > 0)
        score_windows(stream, scan, whitening);
    else
        GPU_RUN(stream, score_globally, {image.width, image.height}, scan->raster, whitening, NULL,
                scan->report);
    gpu_download(stream, &job->outlier_count, scan->report.count, sizeof(int));
}

static void fetch_outliers(GpuStream *stream, const Scan *scan) {
    RxJob *job = scan->job;
    if (job->outlier_count <= scan->report.room)
        gpu_download(stream, job->outliers, scan->report.outliers,
                     (size_t)job->outlier_count * sizeof(Outlier));
    else
        (void)FAIL(&job->job.problem, STATUS_NO_ANSWER, "too_many_anomalies",
                   "%d pixels are over the threshold, and at most %d are grouped. Lower false_alarm, or ask "
                   "for output=map.",
                   job->outlier_count, RX_MOST_OUTLIERS);
}

static Status run_rx(GpuStream *stream, Job **jobs, int count) {
    Scan *scans = gpu_host_scratch(stream, (size_t)count * sizeof *scans);
    if (!scans)
        return gpu_wait(stream);
    for (int i = 0; i < count; i++) {
        RxJob *job = (RxJob *)jobs[i];
        const Raster raster = {job->job.images[0], job->has_alpha};
        scans[i] = (Scan){job, raster, {raster_bands(raster)}};
    }
    TRY(measure_backgrounds(stream, scans, count));
    GPU_EACH(stream, i, count)
        score(stream, &scans[i]);
    TRY(gpu_wait(stream));
    GPU_EACH(stream, i, count)
        fetch_outliers(stream, &scans[i]);
    return gpu_wait(stream);
}

const JobKind RX_JOB = {"anomalies", run_rx};

Status rx_check(RxJob *job, Raster raster, Problem *problem) {
    const RxOptions options = job->options;
    const int bands = raster_bands(raster);
    const size_t sums = image_pixels(raster.image) * (size_t)term_count(bands);
    job->job.cost = (options.window > 0 ? 1.5e-8 : 2e-9) * (double)sums;
    if (bands > RX_MOST_BANDS)
        return FAIL(problem, STATUS_TOO_LARGE, "band_count", "This image has %d bands, and the most is %d.",
                    bands, RX_MOST_BANDS);
    if (options.window == 0)
        return STATUS_OK;
    if (options.window % 2 == 0 || options.guard % 2 == 0 ||
        options.window * options.window - options.guard * options.guard < least_ring_pixels(bands))
        return FAIL(problem, STATUS_INVALID, "bad_parameter",
                    "window=%d and guard=%d must both be odd, and leave at least %d pixels between them for "
                    "%d band(s).",
                    options.window, options.guard, least_ring_pixels(bands), bands);
    if (sums > MOST_WINDOW_SUMS)
        return FAIL(problem, STATUS_TOO_LARGE, "image_too_large",
                    "With a window, an image of %d bands may have %d pixels. Send it in parts.", bands,
                    MOST_WINDOW_SUMS / term_count(bands));
    return STATUS_OK;
}
