/* The RX detector (Reed and Yu) against the whole image: a pixel scores (x - mean)' covariance^-1 (x - mean).
 */
#pragma once

#include "gpu/kernels/anomalies/background.h"

enum { MOMENT_TILE = 256, MOMENT_LANES = 8 };

typedef struct {
    Grid grid; /* chunks x 1 */
    Raster source;
    const double *centre; /* optional: is taken from each band first */
    int terms;            /* the first few of the triangle */
    double *sums;         /* `terms` for each chunk */
} SumMoments;

typedef struct {
    double values[1 + RX_MOST_BANDS][MOMENT_TILE];
    double sums[RX_MOST_TERMS][MOMENT_LANES];
} MomentTile;

KERNEL_FN void load_moment_tile(const SumMoments *args, MomentTile *tile, size_t first) {
    const Image image = args->source.image;
    FOR_THREADS(i, MOMENT_TILE) {
        const size_t pixel = first + i;
        const bool counts = pixel < image_pixels(image) && raster_has_data(args->source, pixel);
        tile->values[0][i] = counts;
        for (int band = 0; band < raster_bands(args->source); band++)
            tile->values[1 + band][i] =
                counts ? sample_at(image.data, image.depth, pixel * image.channels + band) -
                             (args->centre ? args->centre[band] : 0)
                       : 0;
    }
}

/* Both back ends add the same lanes in the same order. */
KERNEL_FN void sum_moments(const SumMoments *args, MomentTile *tile, int chunk, int unused) {
    FOR_THREADS(i, args->terms * MOMENT_LANES)
        tile->sums[i / MOMENT_LANES][i % MOMENT_LANES] = 0;
    const size_t stride = (size_t)args->grid.width * MOMENT_TILE;
    for (size_t first = (size_t)chunk * MOMENT_TILE; first < image_pixels(args->source.image);
         first += stride) {
        load_moment_tile(args, tile, first);
        block_sync();
        FOR_ROWS(term, args->terms) {
            const int row = term_row(term);
            const double *one = tile->values[row], *other = tile->values[term - term_at(row, 0)];
            for (int i = 0; i < MOMENT_TILE; i += MOMENT_LANES) {
                SIMD_LOOP()
                FOR_COLUMNS(lane, MOMENT_LANES)
                    tile->sums[term][lane] += one[i + lane] * other[i + lane];
            }
        }
        block_sync();
    }
    FOR_THREADS(term, args->terms) {
        double sum = 0;
        for (int lane = 0; lane < MOMENT_LANES; lane++)
            sum += tile->sums[term][lane];
        args->sums[chunk * args->terms + term] = sum;
    }
}
KERNEL_BLOCK(sum_moments, SumMoments, MomentTile, MOMENT_TILE)

typedef struct {
    Grid grid;
    Raster source;
    const Whitening *whitening;
    float *whitened; /* if given, gets `rank` numbers a pixel, NaN for no data, and nothing is reported */
    RxReport report;
} ScoreGlobally;

KERNEL_FN void score_globally(const ScoreGlobally *args, int x, int y, bool edge) {
    const Whitening *whitening = args->whitening;
    const Image image = args->source.image;
    const size_t pixel = (size_t)y * (size_t)image.width + (size_t)x;
    const bool has_data = raster_has_data(args->source, pixel);
    double centred[RX_MOST_BANDS], white[RX_MOST_BANDS], score = 0;
    for (int band = 0; band < whitening->bands; band++)
        centred[band] =
            sample_at(image.data, image.depth, pixel * image.channels + band) - whitening->mean[band];
    for (int i = 0; i < whitening->rank; i++) {
        double sum = 0;
        for (int band = 0; band < whitening->bands; band++)
            sum += whitening->forward[i][band] * centred[band];
        white[i] = sum;
        score += sum * sum;
        if (args->whitened)
            args->whitened[pixel * whitening->rank + i] = has_data ? (float)sum : NAN;
    }
    if (args->whitened)
        return;
    if (args->report.map)
        args->report.map[pixel] = has_data ? (float)score : NAN;
    if (has_data && score > args->report.threshold)
        report_outlier(&args->report, whitening, (int)pixel, score, white);
}
KERNEL_MAP(score_globally, ScoreGlobally)
