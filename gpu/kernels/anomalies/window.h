/* The RX detector against a pixel's surroundings: a square window less a guard square in its middle. Sliding
 * sums make the cost independent of their sizes, and a strip of rows at a time bounds the memory. The pixels
 * have been whitened, which changes no score, but drops dependent bands and gives the ridge a scale. */
#pragma once

#include "gpu/kernels/anomalies/background.h"

/* Sums over the window's extent, and over the guard's. */
typedef struct {
    double window, guard;
} NestedSums;

typedef struct {
    const float *whitened;
    int width, height, rank;
    int reach, guard_reach; /* from the centre to the last pixel inside */
    int top, rows;          /* the strip */
    NestedSums *carried;    /* width x terms: the column sums of the row before the strip */
    NestedSums *columns;    /* rows x width x terms */
    double *rings;          /* rows x width x terms */
} Strip;

/* With fewer in its surroundings, a pixel has no score. */
KERNEL_FN int least_ring_pixels(int bands) {
    return 2 * bands + 6;
}

typedef struct {
    Grid grid; /* terms x width to slide down, and terms x rows to slide across */
    Strip strip;
} SlideSums;

KERNEL_FN double pixel_term(const Strip *strip, int x, int y, int row, int column) {
    if (y < 0 || y >= strip->height)
        return 0;
    const float *white = strip->whitened + ((size_t)y * strip->width + x) * strip->rank;
    return is_number(white[0]) ? (row ? (double)white[row - 1] : 1) * (column ? white[column - 1] : 1) : 0;
}

KERNEL_FN void slide_down(const SlideSums *args, int term, int x, bool edge) {
    const Strip *strip = &args->strip;
    const int terms = args->grid.width, row = term_row(term), column = term - term_at(row, 0);
    const size_t cell = (size_t)x * terms + term;
    NestedSums sums = {0, 0};
    if (strip->top > 0)
        sums = strip->carried[cell];
    for (int y = strip->top > 0 ? strip->top : -strip->reach; y < strip->top + strip->rows; y++) {
        sums.window += pixel_term(strip, x, y + strip->reach, row, column) -
                       pixel_term(strip, x, y - strip->reach - 1, row, column);
        sums.guard += pixel_term(strip, x, y + strip->guard_reach, row, column) -
                      pixel_term(strip, x, y - strip->guard_reach - 1, row, column);
        if (y >= 0)
            strip->columns[(size_t)(y - strip->top) * strip->width * terms + cell] = sums;
    }
    strip->carried[cell] = sums;
}
KERNEL_MAP(slide_down, SlideSums)

KERNEL_FN void slide_across(const SlideSums *args, int term, int y, bool edge) {
    const Strip *strip = &args->strip;
    const ptrdiff_t terms = args->grid.width, first = (ptrdiff_t)y * strip->width * terms + term;
    const NestedSums *__restrict__ columns = strip->columns + first;
    double *__restrict__ rings = strip->rings + first;
    const int width = strip->width, reach = strip->reach, guard = strip->guard_reach;
    double sum = 0;
    for (int x = -reach; x < width; x++) {
        sum += (x + reach < width ? columns[(x + reach) * terms].window : 0) -
               (x > reach ? columns[(x - reach - 1) * terms].window : 0) -
               (x + guard >= 0 && x + guard < width ? columns[(x + guard) * terms].guard : 0) +
               (x > guard ? columns[(x - guard - 1) * terms].guard : 0);
        if (x >= 0)
            rings[x * terms] = sum;
    }
}
KERNEL_MAP(slide_across, SlideSums)

typedef struct {
    Grid grid; /* width x rows */
    Strip strip;
    const Whitening *whitening;
    RxReport report;
} ScoreLocally;

/* By the Cholesky factor of the ring's covariance. Sets `offset` to the pixel less the ring's mean. */
KERNEL_FN double ring_score(const double *ring, const float *white, int rank, double *offset) {
    const double ridge = 1e-6; /* of the whole image's variance: keeps the score finite on flat ground */
    const double per_pixel = 1 / ring[0], per_freedom = 1 / (ring[0] - 1);
    double lower[RX_MOST_TERMS], solved[RX_MOST_BANDS], score = 0;
    for (int i = 0; i < rank; i++) {
        const double mean = ring[term_at(1 + i, 0)] * per_pixel;
        double *row = lower + term_at(i, 0), rest = offset[i] = white[i] - mean;
        for (int j = 0; j <= i; j++) {
            const double *above = lower + term_at(j, 0);
            double value = (ring[term_at(1 + i, 1 + j)] - mean * ring[term_at(1 + j, 0)]) * per_freedom;
            for (int k = 0; k < j; k++)
                value -= row[k] * above[k];
            row[j] =
                j < i ? value * above[j] : 1 / sqrt(fmax(value, 0.0) + ridge); /* the diagonal is inverted */
            rest -= j < i ? row[j] * solved[j] : 0;
        }
        solved[i] = rest * row[i];
        score += solved[i] * solved[i];
    }
    return score;
}

/* Against a background estimated from few pixels the score follows Hotelling's distribution, whose tail is
 * longer than chi-squared's. Bartlett's formula turns one into the other. */
KERNEL_FN double as_chi_squared(double score, double count, int rank) {
    return (count - 1 - 0.5 * rank) * log1p(score * count / (count * count - 1));
}

KERNEL_FN void score_locally(const ScoreLocally *args, int x, int y, bool edge) {
    const Strip *strip = &args->strip;
    const int rank = strip->rank, pixel = (strip->top + y) * strip->width + x;
    const double *ring = strip->rings + ((size_t)y * strip->width + x) * term_count(rank);
    const float *white = strip->whitened + (size_t)pixel * rank;
    double offset[RX_MOST_BANDS];
    const bool judged = is_number(white[0]) && ring[0] >= least_ring_pixels(rank);
    const double score = judged ? ring_score(ring, white, rank, offset) : (double)NAN,
                 threshold = args->report.threshold;
    if (args->report.map)
        args->report.map[pixel] = (float)score;
    if (judged && score > threshold && as_chi_squared(score, ring[0], rank) > threshold)
        report_outlier(&args->report, args->whitening, pixel, score, offset);
}
KERNEL_MAP(score_locally, ScoreLocally)
