/* Grey pyramids in which NaN marks no data. */
#pragma once

#include "gpu/kernels/image/sampling.h"

typedef struct {
    Grid grid;
    Raster source;
    Image mask; /* optional, of the source's size: black is no data */
    int band;   /* or -1 for the grey value of them all */
    float *target;
} MaskedGrey;

KERNEL_FN void masked_grey(const MaskedGrey *args, int x, int y, bool edge) {
    const size_t pixel = (size_t)y * (size_t)args->grid.width + (size_t)x;
    const Image mask = args->mask, image = args->source.image;
    const bool shown = !mask.data || grey_at(mask.data, mask.depth, mask.channels, pixel) > 0;
    const float grey = args->band < 0
                           ? raster_grey(args->source, pixel)
                           : sample_at(image.data, image.depth, pixel * image.channels + args->band);
    args->target[pixel] = shown && raster_has_data(args->source, pixel) ? grey : NAN;
}
KERNEL_MAP(masked_grey, MaskedGrey)

typedef struct {
    Grid grid; /* half the source's size, rounded down, with a margin of 1 */
    MaskedPlane source;
    float *target;
} MaskedHalve;

/* Filters by 1 3 3 1 along each axis. Holes are left out, unless they hold half of the weight. */
KERNEL_FN void masked_halve(const MaskedHalve *args, int x, int y, bool edge) {
    const MaskedPlane source = args->source;
    const float whole_weight = 64;
    float sum = 0, total = 0;
    UNROLL
    for (int i = 0; i < 16; i++) {
        const int column = 2 * x - 1 + i % 4, row = 2 * y - 1 + i / 4;
        const float *line =
            source.data + (ptrdiff_t)(edge ? clamp_i(row, 0, source.height - 1) : row) * source.width;
        const float value = line[edge ? clamp_i(column, 0, source.width - 1) : column];
        const float weight = (float)((i % 4 % 3 ? 3 : 1) * (i / 4 % 3 ? 3 : 1));
        sum += is_number(value) ? weight * value : 0;
        total += is_number(value) ? weight : 0;
    }
    args->target[y * args->grid.width + x] = 2 * total > whole_weight ? sum / total : NAN;
}
KERNEL_MAP(masked_halve, MaskedHalve)
