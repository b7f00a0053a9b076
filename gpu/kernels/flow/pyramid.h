/* A frame's pyramid: colours at every size, and the texture that patches are matched on. */
#pragma once

#include "gpu/kernels/block.h"
#include "gpu/kernels/flow/field.h"
#include "gpu/kernels/image/pixel.h"

typedef struct {
    Grid grid;
    Image source;
    const Levels *levels; /* of a deep source */
    Colour *target;
} FlowImport;

KERNEL_FN Colour pack_colour(int luma, int blueness, int redness) {
    return (Colour)luma << LUMA_SHIFT | (Colour)blueness << 8 | (Colour)redness;
}

KERNEL_FN int chroma_of(float primary, float luma) {
    return (int)clamp_f(primary - luma + (NEUTRAL_CHROMA + 0.5F), 0, UINT8_MAX);
}

KERNEL_FN void import_as(const FlowImport *args, int x, int y, Depth depth, int channels) {
    const size_t pixel = (size_t)y * (size_t)args->grid.width + (size_t)x;
    float rgb[3];
    UNROLL
    for (int i = 0; i < 3; i++) {
        const float sample = sample_at(args->source.data, depth, pixel * channels + (channels < 3 ? 0 : i));
        rgb[i] = depth == DEPTH_U8 ? sample : levelled_sample(sample, args->levels);
    }
    const float luma = channels < 3 ? rgb[0] : luma_of_floats(rgb[0], rgb[1], rgb[2]);
    args->target[pixel] =
        pack_colour((int)(luma * LUMA_ONE + 0.5F), channels < 3 ? NEUTRAL_CHROMA : chroma_of(rgb[2], luma),
                    channels < 3 ? NEUTRAL_CHROMA : chroma_of(rgb[0], luma));
}

KERNEL_FN void flow_import_grey8(const FlowImport *args, int x, int y, bool edge) {
    import_as(args, x, y, DEPTH_U8, 1);
}
KERNEL_MAP(flow_import_grey8, FlowImport)

KERNEL_FN void flow_import_rgb8(const FlowImport *args, int x, int y, bool edge) {
    import_as(args, x, y, DEPTH_U8, 3);
}
KERNEL_MAP(flow_import_rgb8, FlowImport)

KERNEL_FN void flow_import_any(const FlowImport *args, int x, int y, bool edge) {
    import_as(args, x, y, args->source.depth, args->source.channels);
}
KERNEL_MAP(flow_import_any, FlowImport)

typedef struct {
    Grid grid; /* margin 1 */
    Level source;
    Colour *target;
} FlowHalve;

/* Luma is filtered by (1 3 3 1) / 8 each way, against aliasing. Chroma is the mean of the inner four. */
KERNEL_FN void flow_halve(const FlowHalve *args, int x, int y, bool edge) {
    const Level source = args->source;
    int luma = 0, blueness = 0, redness = 0;
    UNROLL
    for (int tap = 0; tap < 16; tap++) {
        const int dx = tap % 4 - 1, dy = tap / 4 - 1;
        const bool inner_x = dx == 0 || dx == 1, inner_y = dy == 0 || dy == 1;
        const Colour colour =
            source.colour[index_near(source.width, source.height, 2 * x + dx, 2 * y + dy, edge)];
        luma += (inner_x ? 3 : 1) * (inner_y ? 3 : 1) * (int)(colour >> LUMA_SHIFT);
        blueness += inner_x && inner_y ? (int)(colour >> 8 & 0xff) : 0;
        redness += inner_x && inner_y ? (int)(colour & 0xff) : 0;
    }
    args->target[y * args->grid.width + x] =
        pack_colour((luma + 32) >> 6, (blueness + 2) >> 2, (redness + 2) >> 2);
}
KERNEL_MAP(flow_halve, FlowHalve)

/* Texture is d / sqrt(blur(d^2) + noise^2), where d is luma minus its blur. It is the same in light and in
 * shade, and a faint pattern counts nearly as much as a strong edge beside it. */
enum {
    BLUR_RADIUS = 3,
    TEXTURE_HALO = 2 * BLUR_RADIUS,
    TEXTURE_TILE_WIDTH = 52,
    TEXTURE_TILE_HEIGHT = 36,
    TEXTURE_SPAN = TEXTURE_TILE_WIDTH + 2 * TEXTURE_HALO,
    TEXTURE_CELLS = TEXTURE_SPAN * (TEXTURE_TILE_HEIGHT + 2 * TEXTURE_HALO),
    TEXTURE_THREADS = 512
};

typedef struct {
    Grid grid; /* tiles over the texture and its border */
    Level level;
} FlowTexture;

typedef struct {
    float detail[TEXTURE_CELLS], across[TEXTURE_CELLS];
} TextureTile;

static const float TEXTURE_NOISE = 2; /* grey levels */

/* Blurs values, or their squares, along one axis with a Gaussian of sigma 2.5 cut short. */
KERNEL_FN float blur_at(const float *centre, int step, bool squares) {
    const float weights[BLUR_RADIUS + 1] = {12.0F / 64, 11.0F / 64, 9.0F / 64, 6.0F / 64};
    float sum = weights[0] * (squares ? *centre * *centre : *centre);
    UNROLL
    for (int i = 1; i <= BLUR_RADIUS; i++) {
        const float before = centre[-i * step], after = centre[i * step];
        sum += weights[i] * (squares ? squared_length(before, after) : before + after);
    }
    return sum;
}

/* The tile is blurred as one long row. What wraps round from one row to the next stays in the halo. */
KERNEL_FN void blur_across(TextureTile *tile, bool squares) {
    block_sync();
    FOR_THREADS(i, TEXTURE_CELLS - 2 * BLUR_RADIUS)
        tile->across[i + BLUR_RADIUS] = blur_at(&tile->detail[i + BLUR_RADIUS], 1, squares);
    block_sync();
}

KERNEL_FN void flow_texture(const FlowTexture *args, TextureTile *tile, int tile_x, int tile_y) {
    const Level level = args->level;
    const int left = tile_x * TEXTURE_TILE_WIDTH - TEXTURE_BORDER,
              top = tile_y * TEXTURE_TILE_HEIGHT - TEXTURE_BORDER;
    FOR_ROWS(y, TEXTURE_CELLS / TEXTURE_SPAN) {
        FOR_COLUMNS(x, TEXTURE_SPAN) {
            const int pixel =
                index_near(level.width, level.height, left + x - TEXTURE_HALO, top + y - TEXTURE_HALO, true);
            tile->detail[y * TEXTURE_SPAN + x] = luma_of(level.colour[pixel]);
        }
    }
    blur_across(tile, false);
    const int first = BLUR_RADIUS * TEXTURE_SPAN + BLUR_RADIUS;
    FOR_THREADS(i, TEXTURE_CELLS - 2 * first)
        tile->detail[first + i] -= blur_at(&tile->across[first + i], TEXTURE_SPAN, false);
    blur_across(tile, true);
    FOR_ROWS(y, min_i(TEXTURE_TILE_HEIGHT, level.height + TEXTURE_BORDER - top)) {
        float *row = level.texture + (top + y) * texture_pitch(level) + left;
        const int start = (y + TEXTURE_HALO) * TEXTURE_SPAN + TEXTURE_HALO;
        SIMD_LOOP()
        FOR_COLUMNS(x, min_i(TEXTURE_TILE_WIDTH, level.width + TEXTURE_BORDER - left))
            row[x] = tile->detail[start + x] / sqrtf(blur_at(&tile->across[start + x], TEXTURE_SPAN, false) +
                                                     TEXTURE_NOISE * TEXTURE_NOISE);
    }
}
KERNEL_BLOCK(flow_texture, FlowTexture, TextureTile, TEXTURE_THREADS)
