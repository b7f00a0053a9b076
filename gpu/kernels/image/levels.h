/* Finding the range that a 16-bit or float image uses. A thermal camera may use only 70 of its 65,536 levels,
 * and floats may be in any unit. */
#pragma once

#include "gpu/kernels/block.h"
#include "gpu/kernels/image/pixel.h"

/* An area is sampled on a square lattice, in tiles. The most extreme tiles may hold dead pixels. */
enum {
    LEVELS_SIDE = 64,
    LEVELS_TILE = 4,
    LEVELS_ACROSS = LEVELS_SIDE / LEVELS_TILE,
    LEVELS_TILES = LEVELS_ACROSS * LEVELS_ACROSS,
    SUSPECT_TILES = 8
};

typedef struct {
    Grid grid; /* 1 x 1 */
    Image image;
    float x, y, step_x, step_y; /* of the lattice */
    float white;                /* the depth's usual one, or 0 to disregard it */
    Levels *levels;
} MeasureLevels;

/* Each tile's least sample, and its greatest negated; infinity if it has no number. */
typedef struct {
    float lows[LEVELS_TILES], negated_highs[LEVELS_TILES];
} TileExtremes;

KERNEL_FN void measure_tile(const MeasureLevels *args, TileExtremes *tiles, int tile) {
    const Image image = args->image;
    const int colours = image.channels < 3 ? 1 : 3;
    float least = INFINITY, most = -INFINITY;
    for (int i = 0; i < LEVELS_TILE * LEVELS_TILE; i++) {
        const int column = tile % LEVELS_ACROSS * LEVELS_TILE + i % LEVELS_TILE;
        const int row = tile / LEVELS_ACROSS * LEVELS_TILE + i / LEVELS_TILE;
        const size_t x = (size_t)clamp_f(args->x + (float)column * args->step_x, 0, (float)(image.width - 1));
        const size_t y = (size_t)clamp_f(args->y + (float)row * args->step_y, 0, (float)(image.height - 1));
        for (int c = 0; c < colours; c++) {
            const float sample =
                sample_at(image.data, image.depth, (y * image.width + x) * image.channels + c);
            least = min_f(isfinite(sample) ? sample : least, least);
            most = max_f(isfinite(sample) ? sample : most, most);
        }
    }
    tiles->lows[tile] = least;
    tiles->negated_highs[tile] = -most;
}

/* The least of the values, once `skipped` have been left out. */
KERNEL_FN float least_after(const float *values, int skipped) {
    float least = INFINITY;
    FOR_THREADS(i, LEVELS_TILES) {
        int rank = 0;
        for (int j = 0; j < LEVELS_TILES; j++)
            rank += values[j] <= values[i];
        least = min_f(rank > skipped ? values[i] : least, least);
    }
    return block_min_f32(least);
}

/* Over the middle three quarters of a byte. */
KERNEL_FN Levels levels_with_margins(float least, float most) {
    const float range = most > least ? most - least : 1;
    const Levels levels = {least - range / 6, 0.75F * UINT8_MAX / range};
    return levels;
}

/* As near to 0..white as gives the samples half of a byte and clips none. This changes smoothly with the
 * range, so that like frames get like levels. */
KERNEL_FN Levels levels_near_usual(float least, float most, float white) {
    const float width = most > least ? max_f(most - least, min_f(2 * (most - least), white)) : white;
    const float offset = min_f(0.5F * (least + most - width), max_f(most, white) - width);
    const Levels levels = {max_f(offset, min_f(least, 0)), UINT8_MAX / width};
    return levels;
}

/* The suspect tiles widen the range of the others by at most its own width each way. */
KERNEL_FN void measure_levels(const MeasureLevels *args, TileExtremes *tiles, int cell_x, int cell_y) {
    FOR_THREADS(tile, LEVELS_TILES)
        measure_tile(args, tiles, tile);
    block_sync();
    float least = least_after(tiles->lows, 0), most = -least_after(tiles->negated_highs, 0);
    const float low = least_after(tiles->lows, SUSPECT_TILES),
                high = -least_after(tiles->negated_highs, SUSPECT_TILES);
    if (high > low) {
        least = max_f(least, low - (high - low));
        most = min_f(most, high + (high - low));
    }
    if (most < least)
        least = most = 0;
    if (block_leader())
        *args->levels =
            args->white > 0 ? levels_near_usual(least, most, args->white) : levels_with_margins(least, most);
}
KERNEL_BLOCK(measure_levels, MeasureLevels, TileExtremes, LEVELS_TILES)

typedef struct {
    Grid grid; /* samples of a row x rows */
    Image source;
    const Levels *levels;
    uint8_t *target;
} ApplyLevels;

KERNEL_FN void apply_levels(const ApplyLevels *args, int x, int y, bool edge) {
    const size_t index = (size_t)y * (size_t)args->grid.width + (size_t)x;
    args->target[index] =
        round_to_u8(levelled_sample(sample_at(args->source.data, args->source.depth, index), args->levels));
}
KERNEL_MAP(apply_levels, ApplyLevels)
