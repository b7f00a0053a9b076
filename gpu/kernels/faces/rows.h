/* What subspace methods need besides matrix products. Matrices are packed, one sample a row. */
#pragma once

#include "gpu/kernels/block.h"

enum { MEAN_SPAN = 128 };

/* The mean of each run of rows. A cell is MEAN_SPAN columns of one run. */
typedef struct {
    Grid grid;
    const float *source;
    int columns;
    const int *starts; /* run y is rows [starts[y], starts[y + 1]) */
    float *target;
} RunMeans;

typedef struct {
    double sums[MEAN_SPAN];
} RunSums;

KERNEL_FN void run_means(const RunMeans *args, RunSums *shared, int span, int run) {
    const int first = args->starts[run], last = args->starts[run + 1];
    const int offset = span * MEAN_SPAN, count = min_i(MEAN_SPAN, args->columns - offset);
    FOR_THREADS(i, count)
        shared->sums[i] = 0;
    for (int row = first; row < last; row++) {
        const float *source = args->source + (size_t)row * args->columns + offset;
        FOR_THREADS(i, count)
            shared->sums[i] += source[i];
    }
    FOR_THREADS(i, count)
        args->target[(size_t)run * args->columns + offset + i] = (float)(shared->sums[i] / (last - first));
}
KERNEL_BLOCK(run_means, RunMeans, RunSums, MEAN_SPAN)

/* Row y of the target is scales[y] times row picks[y] of the source, or is added to. A cell is a row. */
typedef struct {
    Grid grid;
    const float *source;
    int columns;
    const int *picks;    /* NULL for row y itself; a negative pick leaves the row alone */
    const float *scales; /* NULL for `scale` */
    float scale;
    bool adds, broadcasts; /* with `broadcasts`, every pick is row 0 */
    float *target;
    int padding; /* zeros that follow each row of the target */
} PickRows;

KERNEL_FN void pick_rows(const PickRows *args, char *shared, int row, int unused) {
    const int pick = args->broadcasts ? 0 : args->picks ? args->picks[row] : row;
    if (pick < 0)
        return;
    const float scale = args->scales ? args->scales[row] : args->scale;
    const float *source = args->source + (size_t)pick * args->columns;
    float *target = args->target + (size_t)row * (args->columns + args->padding);
    FOR_THREADS(i, args->padding)
        target[args->columns + i] = 0;
    if (args->adds)
        FOR_THREADS(i, args->columns)
            target[i] += scale * source[i];
    else
        FOR_THREADS(i, args->columns)
            target[i] = scale * source[i];
}
KERNEL_BLOCK(pick_rows, PickRows, char, 256)

/* Measures each row, and optionally centres it and scales it to unit length. A cell is a row. */
typedef struct {
    Grid grid;
    const float *source;
    int columns;
    bool centres, normalises;
    float *target;  /* optional; may be the source */
    float *squares; /* optional: the squared length after centring */
} ConditionRows;

KERNEL_FN void condition_rows(const ConditionRows *args, char *shared, int row, int unused) {
    const float *source = args->source + (size_t)row * args->columns;
    double sum = 0, squares = 0;
    if (args->centres) {
        SIMD_LOOP(reduction(+ : sum))
        FOR_THREADS(i, args->columns)
            sum += source[i];
    }
    const float mean = (float)(block_sum_f64(sum) / max_i(args->columns, 1));
    SIMD_LOOP(reduction(+ : squares))
    FOR_THREADS(i, args->columns)
        squares += (source[i] - mean) * (source[i] - mean);
    const float total = (float)block_sum_f64(squares);
    if (args->squares && block_leader())
        args->squares[row] = total;
    const float scale = args->normalises && total > 0 ? 1 / sqrtf(total) : 1;
    if (args->target)
        FOR_THREADS(i, args->columns)
            args->target[(size_t)row * args->columns + i] = scale * (source[i] - mean);
}
KERNEL_BLOCK(condition_rows, ConditionRows, char, 256)

/* Turns the dot products of two sets of samples into exp(-gamma |a - b|^2), in place. */
typedef struct {
    Grid grid;
    float *products;
    const float *row_squares, *column_squares;
    float gamma;
    const int *labels; /* if given, the two sets are one, and pairs whose labels differ get 0 */
} GaussianAffinity;

KERNEL_FN void gaussian_affinity(const GaussianAffinity *args, int x, int y, bool edge) {
    float *product = args->products + (size_t)y * args->grid.width + x;
    const float squared = max_f(args->row_squares[y] + args->column_squares[x] - 2 * *product, 0);
    *product = args->labels && args->labels[x] != args->labels[y] ? 0 : expf(-args->gamma * squared);
}
KERNEL_MAP(gaussian_affinity, GaussianAffinity)
