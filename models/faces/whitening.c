#include "models/faces/whitening.h"

#include "gpu/device.h"
#include "models/faces/principal.h"

/* What is added to each eigenvalue, as a share of their mean. */
static const float SHRINKAGE = 0.05F;

enum {
    LEAST_STAGE_SAMPLES = 128,
    MOST_SAMPLES_A_COLUMN = 2, /* beyond this, one eigenproblem over the columns is less work */
};

float whitening_floor(double total, int count) {
    return SHRINKAGE * (float)(total / max_i(count, 1));
}

static void apply(GpuStream *stream, const Whitening *whitening, int stage, Rows rows) {
    const int first = whitening->starts[stage], count = whitening->starts[stage + 1] - first;
    if (count == 0 || rows.count == 0)
        return;
    const Rows axes = rows_part(whitening->axes, first, count), along = rows_dots(stream, axes, rows);
    rows_pick(stream, along, NULL, rows_part(whitening->gains, first, count).data, along);
    if (whitening->stages > 1) /* a product for each stage would add up to many times the rows' memory */
        rows_add_scatter(stream, along, axes, rows);
    else
        rows_add(stream, rows_scatter(stream, along, axes), NULL, 1, rows);
}

void whiten(GpuStream *stream, const Whitening *whitening, Rows rows) {
    for (int stage = 0; stage < whitening->stages; stage++)
        apply(stream, whitening, stage, rows);
}

void whiten_transposed(GpuStream *stream, const Whitening *whitening, Rows rows) {
    for (int stage = whitening->stages - 1; stage >= 0; stage--)
        apply(stream, whitening, stage, rows);
}

static Whitening at_once(GpuStream *stream, Rows samples, int rank) {
    const Principal principal = principal_of_samples(stream, samples, (AxisLimit){rank, 1});
    const float floor = whitening_floor(principal_total(principal), principal.axes.count);
    return (Whitening){
        principal.axes, principal_gains(stream, principal, floor, -0.5F, -1), 1, {0, principal.axes.count}};
}

static Whitening in_stages(GpuStream *stream, Rows samples, int rank) {
    const int step = max_i(LEAST_STAGE_SAMPLES, divide_up(samples.count, MOST_WHITENING_STAGES));
    const float floor = whitening_floor(values_total(stream, rows_squares(stream, samples), samples.count),
                                        min_i(rank, samples.columns));
    /* Each stage's axes overwrite samples that have been used. */
    const Rows work = rows_copy(stream, samples);
    Whitening whitening = {work, rows_scratch(stream, samples.count, 1), divide_up(samples.count, step)};
    const ScratchMark mark = gpu_scratch_mark(stream);
    for (int stage = 0; stage < whitening.stages; stage++) {
        const int first = stage * step, count = min_i(step, work.count - first),
                  start = whitening.starts[stage];
        const Principal principal =
            principal_of_samples(stream, rows_part(work, first, count), (AxisLimit){count, 1});
        const Rows gains = principal_gains(stream, principal, floor, -0.5F, -1);
        gpu_copy(stream, rows_part(work, start, gains.count).data, principal.axes.data,
                 rows_bytes(principal.axes));
        gpu_copy(stream, rows_part(whitening.gains, start, gains.count).data, gains.data, rows_bytes(gains));
        whitening.starts[stage + 1] = start + gains.count;
        apply(stream, &whitening, stage, rows_part(work, first + count, work.count - first - count));
        if (gpu_wait(stream) != STATUS_OK)
            return (Whitening){{NULL, 0, samples.columns}, {NULL, 0, 1}};
        gpu_scratch_rewind(stream, mark);
    }
    whitening.axes.count = whitening.gains.count = whitening.starts[whitening.stages];
    return whitening;
}

/* A GPU solves a large eigenproblem quickly, and would idle over small ones. */
Whitening whitening_of(GpuStream *stream, Rows samples, int rank) {
    const bool staged = gpu_stream_device(stream)->kind == DEVICE_CPU && rank > LEAST_STAGE_SAMPLES &&
                        samples.count <= MOST_SAMPLES_A_COLUMN * samples.columns;
    return staged ? in_stages(stream, samples, rank) : at_once(stream, samples, rank);
}
