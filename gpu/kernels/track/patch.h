/* Resampling a frame into patches. Only the pixels that a patch needs are read or converted. */
#pragma once

#include "gpu/kernels/block.h"
#include "gpu/kernels/track/view.h"

enum { TAP_ONE = 128, TILE_SIDE = 32, TILE_PIXELS = TILE_SIDE * TILE_SIDE };

typedef struct {
    Grid grid; /* the tiles of square patches that lie one below the other */
    Image frame;
    const View *views; /* one a patch */
    const Levels *levels;
    PatchPixel *target;
} PatchSample;

/* Fetching is a loop of its own, so that the CPU vectorises the arithmetic before it and after it. */
typedef struct {
    uint32_t corners[4][TILE_PIXELS]; /* first the numbers of four pixels of the frame, then their colours */
    uint32_t shares[TILE_PIXELS];     /* a PatchPixel of the right corners' share, the lower ones', and 0 */
} TileShared;

/* Two neighbours along one axis, and the second's share in TAP_ONEths. */
typedef struct {
    int first, second, share;
} Taps;

/* In a patch that shrinks the frame the taps stand half a step apart, and so average what they would skip. */
KERNEL_FN int gap_for(float along_rows, float along_columns, int size) {
    return (int)clamp_f(0.5F * (fabsf(along_rows) + fabsf(along_columns)) + 0.5F, 1, (float)size);
}

KERNEL_FN Taps taps_at(float position, int gap, int size) {
    const int fixed =
        (int)(clamp_f(position - 0.5F * (float)(gap - 1), 0, (float)(size - 1)) * TAP_ONE + 0.5F);
    const int fraction = fixed % TAP_ONE;
    const Taps taps = {fixed / TAP_ONE, min_i(fixed / TAP_ONE + gap, size - 1),
                       fraction + (gap > 1) * (TAP_ONE / 2 - fraction)};
    return taps;
}

KERNEL_FN void place_taps(TileShared *shared, Image frame, View view, int left, int top) {
    const int gap_x = gap_for(view.ux, view.vx, frame.width), gap_y = gap_for(view.uy, view.vy, frame.height);
    SIMD_LOOP()
    FOR_THREADS(n, TILE_PIXELS) {
        const int column = left + n % TILE_SIDE, row = top + n / TILE_SIDE;
        const float x = view.x + (float)row * view.vx + (float)column * view.ux,
                    y = view.y + (float)row * view.vy + (float)column * view.uy;
        const Taps across = taps_at(x, gap_x, frame.width), down = taps_at(y, gap_y, frame.height);
        shared->corners[0][n] = down.first * frame.width + across.first;
        shared->corners[1][n] = down.first * frame.width + across.second;
        shared->corners[2][n] = down.second * frame.width + across.first;
        shared->corners[3][n] = down.second * frame.width + across.second;
        shared->shares[n] = pixel_of(across.share, down.share, 0,
                                     (min_f(x, y) >= -0.5F) &
                                         (max_f(x - (float)frame.width, y - (float)frame.height) <= -0.5F));
    }
}

KERNEL_FN void fetch_corners(TileShared *shared, Image frame, const Levels *levels, Depth depth,
                             int channels) {
    frame.depth = depth;
    frame.channels = channels;
    FOR_THREADS(n, TILE_PIXELS) {
        UNROLL
        for (int corner = 0; corner < 4; corner++)
            shared->corners[corner][n] = frame_pixel(frame, levels, shared->corners[corner][n]);
    }
}

#ifndef __CUDACC__
KERNEL_FN bool has_last_pixel(const TileShared *shared, Image frame) {
    uint32_t furthest = 0;
    SIMD_LOOP(reduction(max : furthest))
    for (int n = 0; n < TILE_PIXELS; n++)
        furthest = shared->corners[3][n] > furthest ? shared->corners[3][n] : furthest;
    return furthest + 1 == image_pixels(frame);
}
#endif

/* The CPU takes a pixel with one load of four bytes, unless that would overrun. The fourth is never used. */
KERNEL_FN void fetch_rgb8_corners(TileShared *shared, Image frame, const Levels *levels) {
#ifndef __CUDACC__
    if (!has_last_pixel(shared, frame)) {
        FOR_THREADS(n, TILE_PIXELS) {
            UNROLL
            for (int corner = 0; corner < 4; corner++) {
                uint32_t *word = &shared->corners[corner][n];
                __builtin_memcpy(word, (const uint8_t *)frame.data + 3 * (size_t)*word, sizeof *word);
            }
        }
        return;
    }
#endif
    fetch_corners(shared, frame, levels, DEPTH_U8, 3);
}

KERNEL_FN uint32_t blend_channel(const TileShared *shared, int n, int c) {
    const int across = pixel_channel(shared->shares[n], 0), down = pixel_channel(shared->shares[n], 1);
    const int upper = pixel_channel(shared->corners[0][n], c) * (TAP_ONE - across) +
                      pixel_channel(shared->corners[1][n], c) * across;
    const int lower = pixel_channel(shared->corners[2][n], c) * (TAP_ONE - across) +
                      pixel_channel(shared->corners[3][n], c) * across;
    return (uint32_t)(upper * TAP_ONE + (lower - upper) * down + TAP_ONE * TAP_ONE / 2) / (TAP_ONE * TAP_ONE);
}

KERNEL_FN void patch_sample(const PatchSample *args, TileShared *shared, int tile_x, int tile_y) {
    const Image frame = args->frame;
    const int tiles = args->grid.width, side = tiles * TILE_SIDE;
    place_taps(shared, frame, args->views[tile_y / tiles], tile_x * TILE_SIDE, tile_y % tiles * TILE_SIDE);
    if (frame.depth == DEPTH_U8 && frame.channels == 3)
        fetch_rgb8_corners(shared, frame, args->levels);
    else if (frame.depth == DEPTH_U8 && frame.channels == 1)
        fetch_corners(shared, frame, args->levels, DEPTH_U8, 1);
    else
        fetch_corners(shared, frame, args->levels, frame.depth, frame.channels);
    block_sync();
    FOR_ROWS(y, TILE_SIDE) {
        PatchPixel *row = args->target + (tile_y * TILE_SIDE + y) * side + tile_x * TILE_SIDE;
        SIMD_LOOP()
        FOR_COLUMNS(x, TILE_SIDE) {
            const int n = y * TILE_SIDE + x;
            row[x] = pixel_of(blend_channel(shared, n, 0), blend_channel(shared, n, 1),
                              blend_channel(shared, n, 2), 0) |
                     (shared->shares[n] & INSIDE_FRAME);
        }
    }
}
KERNEL_BLOCK(patch_sample, PatchSample, TileShared, 256)
