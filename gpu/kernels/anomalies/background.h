/* What the RX kernels share. A pixel's bands are written as a vector that starts with 1, so that one lower
 * triangle of products holds a count, the sums, and the second moments. */
#pragma once

#include "gpu/kernels/block.h"
#include "gpu/kernels/image/sampling.h"

enum { RX_MOST_BANDS = 16, RX_MOST_TERMS = (RX_MOST_BANDS + 1) * (RX_MOST_BANDS + 2) / 2 };

KERNEL_FN int term_at(int row, int column) {
    return row * (row + 1) / 2 + column;
}

KERNEL_FN int term_count(int bands) {
    return term_at(bands + 1, 0);
}

KERNEL_FN int term_row(int term) {
    int row = 0;
    while (term_at(row + 1, 0) <= term)
        row++;
    return row;
}

/* The whole image's background, as a map to `rank` numbers with no mean, unit variance and no correlation. */
typedef struct {
    int bands, rank;
    double mean[RX_MOST_BANDS];
    double forward[RX_MOST_BANDS][RX_MOST_BANDS];
    double backward[RX_MOST_BANDS][RX_MOST_BANDS]; /* from those numbers to each band, in its deviations */
    double deviation[RX_MOST_BANDS];
} Whitening;

/* A pixel over the threshold. */
typedef struct {
    int pixel;
    float score;
    int band;       /* that is farthest from the background, in its own deviations */
    float contrast; /* that band's value less the background's */
} Outlier;

typedef struct {
    double threshold;
    float *map;        /* optional: gets each pixel's score */
    Outlier *outliers; /* optional: gets the first `room`, in no order */
    int room;
    int *count;
} RxReport;

/* `offset` is the whitened pixel less its background's mean. */
KERNEL_FN void report_outlier(const RxReport *report, const Whitening *whitening, int pixel, double score,
                              const double *offset) {
    const int slot = report->outliers ? global_add(report->count, 1) : report->room;
    if (slot >= report->room)
        return;
    Outlier outlier = {pixel, (float)score, 0, 0};
    double farthest = 0;
    for (int band = 0; band < whitening->bands; band++) {
        double distance = 0;
        for (int i = 0; i < whitening->rank; i++)
            distance += whitening->backward[band][i] * offset[i];
        if (fabs(distance) > farthest) {
            farthest = fabs(distance);
            outlier.band = band;
            outlier.contrast = (float)(distance * whitening->deviation[band]);
        }
    }
    report->outliers[slot] = outlier;
}
