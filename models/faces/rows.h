/* Matrices in device memory, one sample a row. Whatever these functions return is scratch. */
#pragma once

#include "gpu/stream.h"

#define HOST_SCRATCH(stream, Type, count) ((Type *)gpu_host_scratch(stream, sizeof(Type) * (size_t)(count)))

typedef struct {
    float *data;
    int count, columns;
} Rows;

/* Which rows belong together, in device memory. The rows of a subject are adjacent. */
typedef struct {
    int count;
    const int *starts; /* subject s has rows [starts[s], starts[s + 1]) */
    const int *labels; /* each row's subject */
} Subjects;

static inline size_t rows_bytes(Rows rows) {
    return (size_t)rows.count * (size_t)rows.columns * sizeof(float);
}

static inline Rows rows_part(Rows rows, int first, int count) {
    return (Rows){rows.data ? rows.data + (size_t)first * (size_t)rows.columns : NULL, count, rows.columns};
}

Rows rows_scratch(GpuStream *stream, int count, int columns);
Rows rows_copy(GpuStream *stream, Rows source);
Rows rows_join(GpuStream *stream, Rows upper, Rows lower);

/* Rows that last until `buffer` is freed. */
Rows rows_alloc(GpuStream *stream, GpuBuffer *buffer, int count, int columns);

/* As gpu_input, for host memory that may go before the stream waits. */
const void *input_copy(GpuStream *stream, const void *host, size_t bytes);

/* Uploads `starts`, which has count + 1 entries. */
Subjects subjects_input(GpuStream *stream, const int *starts, int count);

/* target = a b, a b', or a' b. */
Rows rows_product(GpuStream *stream, Rows a, Rows b);
Rows rows_dots(GpuStream *stream, Rows a, Rows b);
Rows rows_scatter(GpuStream *stream, Rows a, Rows b);

/* Adds a' b to the target. */
void rows_add_scatter(GpuStream *stream, Rows a, Rows b, Rows target);

/* Row i of the target becomes scales[i] times row picks[i] of the source, unless that pick is negative. Both
 * arrays are in device memory, and optional. A wider target is padded with zeros. */
void rows_pick(GpuStream *stream, Rows source, const int *picks, const float *scales, Rows target);

/* Adds to row i of the target `scale` times row picks[i] of the source, or times its only row. */
void rows_add(GpuStream *stream, Rows source, const int *picks, float scale, Rows target);

Rows rows_mean(GpuStream *stream, Rows rows);
Rows rows_subject_means(GpuStream *stream, Rows rows, Subjects subjects);

/* Each row's squared length. */
float *rows_squares(GpuStream *stream, Rows rows);

/* The sum of numbers in device memory. Waits, and gives 0 if the stream has failed. */
double values_total(GpuStream *stream, const float *values, int count);

/* Takes each row's own mean from it. */
void rows_centre(GpuStream *stream, Rows rows);

/* Scales each row to unit length, after centring it if asked. A row of zeros stays one. */
void rows_normalise(GpuStream *stream, Rows source, bool centre, Rows target);

/* exp(-gamma |a_i - b_j|^2) for each pair. With `labels`, a is b, and pairs whose labels differ get 0. */
Rows rows_affinity(GpuStream *stream, Rows a, Rows b, const float *b_squares, float gamma, const int *labels);
