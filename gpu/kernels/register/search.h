/* The coarse search: correlates thumbnails of two images at every shift, through the FFT.
 *
 * A view is an image resampled onto a square of `side` cells, as three planes: the two parts of its field,
 * and the field's energy. A shift scores sum(a . b) / sqrt(sum(|a|^2 |b|^2)), the correlation in standard
 * deviations of chance, so small overlaps and large ones compete fairly. Phase correlation uses the plain
 * gradient instead, and keeps only the phase of the cross-power spectrum. */
#pragma once

#include "gpu/kernels/block.h"
#include "gpu/kernels/register/field.h"

enum { VIEW_PLANES = 3, SURFACE_PLANES = 2, MOST_VIEW_SIDE = 256 };

typedef struct {
    MaskedPlane source;
    Vec2 centre;       /* the source's point at cell (side / 2, side / 2) */
    Vec2 across, down; /* one cell's steps in the source */
} View;

typedef struct {
    Grid grid; /* side x (side * views) */
    const View *views;
    float *greys;
} ViewSample;

/* The mean of four samples in the cell. */
KERNEL_FN void view_sample(const ViewSample *args, int x, int y, bool edge) {
    const int side = args->grid.width, middle = side / 2;
    const View view = args->views[y / side];
    float sum = 0;
    UNROLL
    for (int i = 0; i < 4; i++) {
        const float u = (float)(x - middle) + (i % 2 ? 0.25F : -0.25F);
        const float v = (float)(y % side - middle) + (i / 2 ? 0.25F : -0.25F);
        const Vec2 point = {view.centre.x + u * view.across.x + v * view.down.x,
                            view.centre.y + u * view.across.y + v * view.down.y};
        sum += masked_linear(view.source, point);
    }
    args->greys[y * side + x] = 0.25F * sum;
}
KERNEL_MAP(view_sample, ViewSample)

typedef struct {
    Grid grid; /* views x 1 */
    int side;
    bool phase;
    const float *greys;
    float *planes;
} ViewField;

typedef struct {
    float lengths[MOST_VIEW_SIDE], counts[MOST_VIEW_SIDE];
} ColumnSums;

/* The mean length of the gradients that are not zero. Each column is summed by one thread, in order. */
KERNEL_FN float mean_gradient_length(const float *grey, int side, ColumnSums *sums) {
    FOR_THREADS(x, side)
        sums->lengths[x] = sums->counts[x] = 0;
    block_sync();
    for (int y = 1; y < side - 1; y++) {
        SIMD_LOOP()
        FOR_THREADS(x, side - 2) {
            const float energy = squared_length(gradient_at(grey + y * side + 1 + x, side));
            sums->lengths[x] += sqrtf(energy);
            sums->counts[x] += energy > 0 ? 1.0F : 0.0F;
        }
    }
    block_sync();
    float length = 0, count = 0;
    for (int x = 0; x < side; x++) {
        length += sums->lengths[x];
        count += sums->counts[x];
    }
    return length / max_f(count, 1);
}

KERNEL_FN void view_field(const ViewField *args, ColumnSums *sums, int view, int row) {
    const int side = args->side, cells = side * side;
    const float *grey = args->greys + (size_t)view * cells;
    float *planes = args->planes + (size_t)view * cells * VIEW_PLANES;
    FOR_THREADS(i, cells * VIEW_PLANES)
        planes[i] = 0;
    const float mean_length = mean_gradient_length(grey, side, sums);
    const float to_unit = mean_length > 0 ? 1 / mean_length : 0;
    FOR_ROWS(y, side - 2) {
        SIMD_LOOP()
        FOR_COLUMNS(x, side - 2) {
            const int cell = (y + 1) * side + 1 + x;
            const Vec2 gradient = gradient_at(grey + cell, side),
                       field = doubled_angle(gradient, mean_length);
            planes[cell] = args->phase ? to_unit * gradient.x : field.x;
            planes[cells + cell] = args->phase ? to_unit * gradient.y : field.y;
            planes[2 * cells + cell] = squared_length(field);
        }
    }
}
KERNEL_BLOCK(view_field, ViewField, ColumnSums, 512)

typedef struct {
    Grid grid;          /* frequencies of a plane x surfaces */
    const Vec2 *fixed;  /* the spectra of one view */
    const Vec2 *moving; /* and of the views to compare with it */
    int turns;          /* surfaces for each moving view: with 2, the second is for the view turned by half */
    bool phase;
    float ceiling; /* on the strength of a frequency, in multiples of the mean */
    Vec2 *products;
} CrossPower;

/* b times the conjugate of a; with a `sign` of -1, times a itself, which is the conjugate for the mirror
 * image.
 */
KERNEL_FN Vec2 cross_product(Vec2 a, Vec2 b, float sign) {
    const Vec2 product = {a.x * b.x + sign * a.y * b.y, a.x * b.y - sign * a.y * b.x};
    return product;
}

/* A road or a field of rows is a few strong frequencies, which match at many shifts. The ceiling keeps them
 * from drowning the detail that matches at one. */
KERNEL_FN void cross_power(const CrossPower *args, int x, int surface, bool edge) {
    const ptrdiff_t plane = args->grid.width;
    const Vec2 *moving = args->moving + surface / args->turns * VIEW_PLANES * plane;
    Vec2 *products = args->products + surface * SURFACE_PLANES * plane;
    const float sign = surface % args->turns ? -1.0F : 1.0F, least = 1e-6F;
    const Vec2 first = cross_product(moving[x], args->fixed[x], sign);
    const Vec2 second = cross_product(moving[plane + x], args->fixed[plane + x], sign);
    const Vec2 energy = cross_product(moving[2 * plane + x], args->fixed[2 * plane + x], sign);
    const Vec2 sum = {first.x + second.x, first.y + second.y};
    const float strength = sqrtf(squared_length(sum));
    const float ceiling = args->ceiling * sqrtf(moving[2 * plane].x * args->fixed[2 * plane].x) + least;
    const float scale = args->phase ? sign / (strength + least) : ceiling / (strength + ceiling);
    products[x].x = scale * sum.x;
    products[x].y = scale * sum.y;
    products[plane + x].x = energy.x;
    products[plane + x].y = energy.y;
}
KERNEL_MAP(cross_power, CrossPower)

typedef struct {
    Vec2 shift; /* in cells, within half a side of zero */
    float score;
    Vec2 to_second;     /* from there to the best place that is not on this peak's slopes */
    float second_share; /* its score, as a share of this one's */
} SurfacePeak;

typedef struct {
    Grid grid; /* surfaces x 1 */
    int side;  /* a power of two */
    bool phase;
    const float *surfaces;
    SurfacePeak *peaks;
} FindPeak;

KERNEL_FN float shift_score(const FindPeak *args, const float *surface, int cell) {
    const float least_energy = 20; /* keeps slivers of overlap from winning */
    const int cells = args->side * args->side;
    const float energy = max_f(surface[cells + cell], 0) + least_energy * (float)cells;
    return surface[cell] / ((float)args->side * (args->phase ? 1 : sqrtf(energy)));
}

KERNEL_FN float wrapped_score(const FindPeak *args, const float *surface, int x, int y) {
    return shift_score(args, surface, (y & (args->side - 1)) * args->side + (x & (args->side - 1)));
}

enum { PEAK_SEARCHERS = 256, SLOPES_A_SIDE = 16 };

typedef struct {
    float scores[PEAK_SEARCHERS];
    int cells[PEAK_SEARCHERS];
} BestCells;

/* Leaves out the square of `skipped` cells a side that begins at (left, top) and wraps round. */
KERNEL_FN int best_cell(const FindPeak *args, const float *surface, int left, int top, int skipped,
                        BestCells *best) {
    const int mask = args->side - 1;
    int bits = 0;
    while (mask >> bits)
        bits++;
    FOR_THREADS(i, PEAK_SEARCHERS) {
        best->scores[i] = 0;
        best->cells[i] = 0;
    }
    for (int first = 0; first < args->side * args->side; first += PEAK_SEARCHERS) {
        SIMD_LOOP()
        FOR_THREADS(i, PEAK_SEARCHERS) {
            const int apart = max_i((first + i - left) & mask, (((first + i) >> bits) - top) & mask);
            const float score = (float)(apart >= skipped) * shift_score(args, surface, first + i);
            best->cells[i] = score > best->scores[i] ? first + i : best->cells[i];
            best->scores[i] = max_f(score, best->scores[i]);
        }
    }
    uint64_t key = UINT64_MAX;
    FOR_THREADS(i, PEAK_SEARCHERS)
        key = lesser_key(key, rank_key(-best->scores[i], best->cells[i]));
    return rank_key_index(block_min_u64(key));
}

KERNEL_FN Vec2 shift_at(const FindPeak *args, const float *surface, int cell) {
    const int side = args->side;
    const int x = (cell + side / 2) % side - side / 2, y = (cell / side + side / 2) % side - side / 2;
    const float score = shift_score(args, surface, cell);
    const float right =
        parabola_peak(wrapped_score(args, surface, x - 1, y), score, wrapped_score(args, surface, x + 1, y));
    const float down =
        parabola_peak(wrapped_score(args, surface, x, y - 1), score, wrapped_score(args, surface, x, y + 1));
    const Vec2 shift = {(float)x + right, (float)y + down};
    return shift;
}

KERNEL_FN void find_peak(const FindPeak *args, BestCells *best, int index, int row) {
    const int side = args->side, slope = side / SLOPES_A_SIDE;
    const float *surface = args->surfaces + (size_t)index * side * side * SURFACE_PLANES;
    const int cell = best_cell(args, surface, 0, 0, 0, best);
    const int second =
        best_cell(args, surface, cell % side - slope, cell / side - slope, 2 * slope + 1, best);
    if (!block_leader())
        return;
    const float score = shift_score(args, surface, cell);
    const Vec2 shift = shift_at(args, surface, cell), other = shift_at(args, surface, second);
    const SurfacePeak peak = {shift,
                              score,
                              {other.x - shift.x, other.y - shift.y},
                              score > 0 ? shift_score(args, surface, second) / score : 0};
    args->peaks[index] = peak;
}
KERNEL_BLOCK(find_peak, FindPeak, BestCells, PEAK_SEARCHERS)
