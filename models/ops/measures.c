/* The operators that measure a whole image. */
#include "gpu/kernels/ops/measure.h"
#include "models/ops/fuse.h"

enum { MEAN, EXTREMES };

static Image numbers(int each, int channels) {
    return (Image){NULL, each * (int)(sizeof(double) / sizeof(float)), channels, 1, DEPTH_F32};
}

static Status plan_summary(Step *step, Problem *problem) {
    step->target = numbers(step->op->variant == EXTREMES ? 2 : 1, step->source.channels);
    return STATUS_OK;
}

static int lanes_for(int channels, int most) {
    int lanes = channels;
    while (2 * lanes <= most)
        lanes *= 2;
    return lanes;
}

/* Bytes go through the fast kernel as far as they fill its lanes, which must be whole runs. */
static void run_summary(GpuStream *stream, const Step *step) {
    const Image source = step->source;
    const bool extremes = step->op->variant == EXTREMES;
    const int channels = source.channels, lanes = lanes_for(channels, MOST_SUMMARY_LANES);
    const int byte_lanes = lanes_for(channels, MOST_BYTE_LANES);
    const size_t samples = image_samples(source);
    const size_t bytes =
        source.depth == DEPTH_U8 && byte_lanes % RUN_BYTES == 0 ? samples - samples % (size_t)byte_lanes : 0;
    const Grid fast = cells_for(bytes, byte_lanes * BYTE_LANE_ROWS, 1);
    const Grid rest = cells_for(samples - bytes, lanes * SUMMARY_LANE_ROWS, 1);
    const int count = (fast.width + rest.width) * channels;
    Summary *of_cells = GPU_SCRATCH(stream, Summary, count);
    if (!of_cells)
        return;
    GPU_RUN(stream, summary_bytes, fast, source.data, bytes, DEPTH_U8, channels, byte_lanes, extremes,
            of_cells);
    GPU_RUN(stream, summary_any, rest, (const char *)source.data + bytes, samples - bytes, source.depth,
            channels, lanes, extremes, of_cells + (ptrdiff_t)fast.width * channels);
    GPU_RUN(stream, summary_total, {1, 1}, of_cells, count, channels, lanes, extremes,
            (double)image_pixels(source), step->target.data);
}

static const int *count_samples(GpuStream *stream, Image source, int bins, double low, double high) {
    int *counts = GPU_SCRATCH(stream, int, bins *source.channels);
    gpu_zero(stream, counts, sizeof(int) * (size_t)(bins * source.channels));
    GPU_RUN(stream, histogram_count, cells_for(image_pixels(source), HISTOGRAM_CELL, 1), source, bins, low,
            high, counts);
    return counts;
}

static Status plan_histogram(Step *step, Problem *problem) {
    const Image source = step->source;
    const int bins = step_integer(step, 0);
    step->values[2] =
        step_value_or(step, 2, source.depth == DEPTH_F32 ? nextafter(1, 2) : depth_top(source.depth) + 1);
    if (step->values[2] - step->values[1] < 1e-30)
        return REFUSE_STEP(problem, step, "needs a high above its low.");
    if (bins * source.channels > MOST_HISTOGRAM_BINS)
        return REFUSE_STEP(problem, step, "has at most %d bins for all channels together.",
                           MOST_HISTOGRAM_BINS);
    step->target = numbers(bins, source.channels);
    return STATUS_OK;
}

static void run_histogram(GpuStream *stream, const Step *step) {
    const int bins = step_integer(step, 0);
    const int *counts = count_samples(stream, step->source, bins, step->values[1], step->values[2]);
    GPU_RUN(stream, histogram_report, {bins * step->source.channels, 1}, counts, step->target.data);
}

static void run_rule(GpuStream *stream, const Step *step) {
    const int *counts = count_samples(stream, step->source, 256, 0, 256);
    Instruction *instruction = GPU_SCRATCH(stream, Instruction, 1);
    GPU_RUN(stream, histogram_rule, {1, 1}, counts, (double)image_pixels(step->source),
            (PointCode)(step->op->variant + step_integer(step, 0)), GPU_SCRATCH(stream, uint8_t, 256),
            instruction);
    fuse_device_instruction(stream, instruction, step->source, step->target.data);
}

const Operator MEASURE_OPERATORS[] = {
    {"otsu", "A threshold at the level that Otsu's method finds.", "otsu", TAKES_GREY8, .nanoseconds = 0.7,
     .variant = POINT_BINARY, .run = run_rule, .arguments = {THRESHOLD_MODE}},
    {"equalize", "Flattens the histogram. Also spelt `equalise`.", "equalize", TAKES_GREY8, .nanoseconds = 1,
     .variant = POINT_TABLE, .run = run_rule},
    {"mean", "The mean of each channel.", "mean", .yields = YIELDS_NUMBERS, .nanoseconds = 0.2,
     .variant = MEAN, .plan = plan_summary, .run = run_summary, .fields = CHOICES("mean")},
    {"extremes", "The least and greatest sample of each channel, NaN aside.", "extremes",
     .yields = YIELDS_NUMBERS, .nanoseconds = 0.2, .variant = EXTREMES, .plan = plan_summary,
     .run = run_summary, .fields = CHOICES("min", "max")},
    {"histogram", "Counts each channel's samples in equal bins.", "histogram", .yields = YIELDS_NUMBERS,
     .nanoseconds = 1, .plan = plan_histogram, .run = run_histogram, .fields = CHOICES("histogram"),
     .arguments = {{"bins", ARGUMENT_INTEGER, 2, 4096, 256, "For each channel."},
                   {"low", ARGUMENT_NUMBER, -1e30, 1e30, 0, "The least value that counts."},
                   {"high", ARGUMENT_NUMBER, -1e30, 1e30, AUTOMATIC,
                    "The least value above the last bin. By default, just above white."}}},
    {0}};
