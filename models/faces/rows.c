#include "models/faces/rows.h"

#include <string.h>

#include "gpu/kernels/faces/rows.h"

Rows rows_scratch(GpuStream *stream, int count, int columns) {
    Rows rows = {NULL, count, columns};
    rows.data = gpu_scratch(stream, rows_bytes(rows));
    return rows;
}

Rows rows_copy(GpuStream *stream, Rows source) {
    const Rows copy = rows_scratch(stream, source.count, source.columns);
    gpu_copy(stream, copy.data, source.data, rows_bytes(source));
    return copy;
}

Rows rows_join(GpuStream *stream, Rows upper, Rows lower) {
    const Rows joined = rows_scratch(stream, upper.count + lower.count, upper.columns);
    gpu_copy(stream, joined.data, upper.data, rows_bytes(upper));
    gpu_copy(stream, rows_part(joined, upper.count, lower.count).data, lower.data, rows_bytes(lower));
    return joined;
}

Rows rows_alloc(GpuStream *stream, GpuBuffer *buffer, int count, int columns) {
    Rows rows = {NULL, count, columns};
    *buffer = rows_bytes(rows) ? gpu_alloc(stream, rows_bytes(rows)) : (GpuBuffer){0};
    rows.data = buffer->data;
    return rows;
}

const void *input_copy(GpuStream *stream, const void *host, size_t bytes) {
    void *copy = gpu_host_scratch(stream, bytes);
    return copy ? gpu_input(stream, memcpy(copy, host, bytes), bytes) : NULL;
}

Subjects subjects_input(GpuStream *stream, const int *starts, int count) {
    const size_t bytes = (size_t)starts[count] * sizeof(int);
    int *labels = gpu_host_scratch(stream, bytes);
    if (!labels)
        return (Subjects){count, NULL, NULL};
    for (int subject = 0; subject < count; subject++)
        for (int row = starts[subject]; row < starts[subject + 1]; row++)
            labels[row] = subject;
    return (Subjects){count, input_copy(stream, starts, ((size_t)count + 1) * sizeof *starts),
                      gpu_input(stream, labels, bytes)};
}

static Rows multiply(GpuStream *stream, Rows a, bool flip_a, Rows b, bool flip_b) {
    const Rows c = rows_scratch(stream, flip_a ? a.columns : a.count, flip_b ? b.count : b.columns);
    const int inner = flip_a ? a.count : a.columns;
    if (inner == 0)
        gpu_zero(stream, c.data, rows_bytes(c));
    else
        gpu_gemm(stream, (GpuGemm){c.count,
                                   c.columns,
                                   inner,
                                   1,
                                   0,
                                   {a.data, a.columns, flip_a},
                                   {b.data, b.columns, flip_b},
                                   c.data,
                                   c.columns});
    return c;
}

Rows rows_product(GpuStream *stream, Rows a, Rows b) {
    return multiply(stream, a, false, b, false);
}

Rows rows_dots(GpuStream *stream, Rows a, Rows b) {
    return multiply(stream, a, false, b, true);
}

Rows rows_scatter(GpuStream *stream, Rows a, Rows b) {
    return multiply(stream, a, true, b, false);
}

void rows_add_scatter(GpuStream *stream, Rows a, Rows b, Rows target) {
    gpu_gemm(stream, (GpuGemm){target.count,
                               target.columns,
                               a.count,
                               1,
                               1,
                               {a.data, a.columns, true},
                               {b.data, b.columns, false},
                               target.data,
                               target.columns});
}

static Grid each_row(Rows rows) {
    return (Grid){rows.count, rows.columns > 0};
}

void rows_pick(GpuStream *stream, Rows source, const int *picks, const float *scales, Rows target) {
    GPU_RUN(stream, pick_rows, each_row(target), source.data, source.columns, picks, scales, .scale = 1,
            .target = target.data, .padding = target.columns - source.columns);
}

void rows_add(GpuStream *stream, Rows source, const int *picks, float scale, Rows target) {
    GPU_RUN(stream, pick_rows, each_row(target), source.data, target.columns, picks, .scale = scale,
            .adds = true, .broadcasts = source.count == 1, .target = target.data);
}

Rows rows_subject_means(GpuStream *stream, Rows rows, Subjects subjects) {
    enum { MOST_RUNS = 32768 }; /* CUDA limits a grid's height */
    const Rows means = rows_scratch(stream, subjects.count, rows.columns);
    for (int first = 0; subjects.starts && first < subjects.count; first += MOST_RUNS)
        GPU_RUN(stream, run_means,
                {divide_up(rows.columns, MEAN_SPAN), min_i(MOST_RUNS, subjects.count - first)}, rows.data,
                rows.columns, subjects.starts + first, rows_part(means, first, 1).data);
    return means;
}

Rows rows_mean(GpuStream *stream, Rows rows) {
    const int all[] = {0, rows.count};
    return rows_subject_means(stream, rows, (Subjects){1, input_copy(stream, all, sizeof all)});
}

float *rows_squares(GpuStream *stream, Rows rows) {
    float *squares = GPU_SCRATCH(stream, float, rows.count);
    GPU_RUN(stream, condition_rows, {rows.count, 1}, rows.data, rows.columns, .squares = squares);
    return squares;
}

double values_total(GpuStream *stream, const float *values, int count) {
    float *host = HOST_SCRATCH(stream, float, count);
    gpu_download(stream, host, values, (size_t)count * sizeof *host);
    if (gpu_wait(stream) != STATUS_OK)
        return 0;
    double total = 0;
    for (int i = 0; i < count; i++)
        total += host[i];
    return total;
}

void rows_centre(GpuStream *stream, Rows rows) {
    GPU_RUN(stream, condition_rows, each_row(rows), rows.data, rows.columns, .centres = true,
            .target = rows.data);
}

void rows_normalise(GpuStream *stream, Rows source, bool centre, Rows target) {
    GPU_RUN(stream, condition_rows, each_row(source), source.data, source.columns, centre, true, target.data);
}

Rows rows_affinity(GpuStream *stream, Rows a, Rows b, const float *b_squares, float gamma,
                   const int *labels) {
    const float *a_squares = rows_squares(stream, a);
    const Rows affinity = rows_dots(stream, a, b);
    GPU_RUN(stream, gaussian_affinity, {b.count, a.count}, affinity.data, a_squares, b_squares, gamma,
            labels);
    return affinity;
}
