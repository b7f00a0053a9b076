/* Bradski's mean shift on a hue back-projection, in OpenCV's arithmetic.
 *
 * No back-projection is stored. Moments are whole numbers, so when the window moves they are updated exactly,
 * by adding the pixels that enter and subtracting those that leave. A frame costs little more than one
 * window. */
#pragma once

#include "gpu/kernels/block.h"
#include "gpu/kernels/image/pixel.h"

enum {
    HUE_BINS = 180,
    LEAST_SATURATION = 60,
    LEAST_VALUE = 32,
    MOST_SHIFTS = 10,
    CAMSHIFT_MARGIN = 10,
    CLASSIC_THREADS = 1024,
};

typedef struct {
    uint8_t weights[HUE_BINS];
} HueModel;

/* Sums of the back-projection times 1, x, y, x^2, xy and y^2, in the frame's coordinates. */
typedef struct {
    int64_t m00, m10, m01, m20, m11, m02;
} Moments;

typedef struct {
    Rect window;
    Moments moments;
} Shifted;

typedef struct {
    int bins[HUE_BINS];
} HueShared;

/* x round(numerator / divisor) / 4096, rounded. A float quotient rounds as the exact one does for a divisor
 * under 256. */
KERNEL_FN int scale_by_quotient(int x, float numerator, int divisor) {
    return (x * (int)rintf(numerator / (float)max_i(divisor, 1)) + 2048) >> 12;
}

KERNEL_FN int hue_of(int red, int green, int blue) {
    const int value = max_i(red, max_i(green, blue)), range = value - min_i(red, min_i(green, blue));
    const int sixths = value == red     ? green - blue
                       : value == green ? blue - red + 2 * range
                                        : red - green + 4 * range;
    const int hue = scale_by_quotient(sixths, 122880, range);
    return hue < 0 ? hue + HUE_BINS : hue;
}

KERNEL_FN bool is_colourful(int red, int green, int blue) {
    const int value = max_i(red, max_i(green, blue)), range = value - min_i(red, min_i(green, blue));
    return value >= LEAST_VALUE && scale_by_quotient(range, 1044480, value) >= LEAST_SATURATION;
}

KERNEL_FN const uint8_t *rgb_at(Image frame, int x, int y) {
    return (const uint8_t *)frame.data + 3 * ((size_t)y * (size_t)frame.width + (size_t)x);
}

typedef struct {
    Grid grid;
    Image frame; /* 8-bit RGB */
    Rect box;    /* inside the frame */
    HueModel *model;
} HueLearn;

KERNEL_FN void hue_learn(const HueLearn *args, HueShared *shared, int cell_x, int cell_y) {
    FOR_THREADS(bin, HUE_BINS)
        shared->bins[bin] = 0;
    block_sync();
    FOR_ROWS(y, args->box.height) {
        FOR_COLUMNS(x, args->box.width) {
            const uint8_t *pixel = rgb_at(args->frame, args->box.x + x, args->box.y + y);
            if (is_colourful(pixel[0], pixel[1], pixel[2]))
                shared_add(&shared->bins[hue_of(pixel[0], pixel[1], pixel[2])], 1);
        }
    }
    block_sync();
    int least = INT32_MAX, most = 0;
    FOR_THREADS(bin, HUE_BINS) {
        least = min_i(least, shared->bins[bin]);
        most = max_i(most, shared->bins[bin]);
    }
    least = block_min_i32(least);
    most = block_max_i32(most);
    const float scale = most > least ? (float)(UINT8_MAX * (1.0 / (most - least))) : 0;
    FOR_THREADS(bin, HUE_BINS)
        args->model->weights[bin] = round_to_u8((float)(shared->bins[bin] - least) * scale);
}
KERNEL_BLOCK(hue_learn, HueLearn, HueShared, CLASSIC_THREADS)

/* Adds `sign` times a rectangle's moments to this thread's share. */
KERNEL_FN void add_moments(Moments *share, Image frame, const int *weights, Rect area, int sign) {
    FOR_ROWS(row, area.width > 0 ? area.height : 0) {
        const int64_t y = area.y + row;
        const uint8_t *pixels = rgb_at(frame, area.x, (int)y);
        int mass = 0;
        int64_t first = 0, second = 0;
        SIMD_LOOP(reduction(+ : mass, first, second))
        FOR_COLUMNS(column, area.width) {
            const int weight =
                weights[hue_of(pixels[3 * column], pixels[3 * column + 1], pixels[3 * column + 2])];
            const int x = area.x + column;
            mass += weight;
            first += weight * x;
            second += (int64_t)(weight * x) * x;
        }
        share->m00 += sign * mass;
        share->m10 += sign * first;
        share->m01 += sign * y * mass;
        share->m20 += sign * second;
        share->m11 += sign * y * first;
        share->m02 += sign * y * y * mass;
    }
}

/* One of the four strips that make up the part of `a` outside `b`. */
KERNEL_FN Rect strip_outside(Rect a, Rect b, int side) {
    Rect inner = rect_intersect(a, b);
    if (inner.width == 0)
        inner = a, inner.height = 0;
    const int right = inner.x + inner.width, bottom = inner.y + inner.height;
    const Rect above = {a.x, a.y, a.width, inner.y - a.y},
               below = {a.x, bottom, a.width, a.y + a.height - bottom};
    const Rect before = {a.x, inner.y, inner.x - a.x, inner.height};
    const Rect after = {right, inner.y, a.x + a.width - right, inner.height};
    return side == 0 ? above : side == 1 ? below : side == 2 ? before : after;
}

KERNEL_FN void move_moments(Moments *share, Image frame, const int *weights, Rect from, Rect to) {
    for (int i = 0; i < 8; i++)
        add_moments(share, frame, weights,
                    i < 4 ? strip_outside(to, from, i) : strip_outside(from, to, i - 4), i < 4 ? 1 : -1);
}

/* Where one side of the window starts once it is centred on the mass. */
KERNEL_FN int centred_start(int start, int length, int64_t moment, int64_t mass, int limit) {
    const double offset = (double)(moment - start * mass) / (double)mass - 0.5 * length;
    return clamp_i(start + (int)rint(offset), 0, limit - length);
}

KERNEL_FN Rect with_margin(Rect window, Image frame) {
    const int x = max_i(window.x - CAMSHIFT_MARGIN, 0), y = max_i(window.y - CAMSHIFT_MARGIN, 0);
    const Rect grown = {x, y, min_i(window.width + 2 * CAMSHIFT_MARGIN, frame.width - x),
                        min_i(window.height + 2 * CAMSHIFT_MARGIN, frame.height - y)};
    return grown;
}

typedef struct {
    Grid grid;
    Image frame;
    const HueModel *model;
    Rect window; /* inside the frame */
    int most_shifts;
    bool add_margin; /* take the final moments from CamShift's larger window */
    Shifted *result;
} HueShift;

KERNEL_FN void hue_shift(const HueShift *args, HueShared *shared, int cell_x, int cell_y) {
    FOR_THREADS(bin, HUE_BINS)
        shared->bins[bin] = args->model->weights[bin];
    block_sync();
    const Image frame = args->frame;
    Moments share = {0, 0, 0, 0, 0, 0};
    Rect window = args->window, summed = {0, 0, 0, 0};
    for (int shift = 0; shift < args->most_shifts; shift++) {
        move_moments(&share, frame, shared->bins, summed, window);
        summed = window;
        const int64_t mass = block_sum_i64(share.m00);
        if (mass == 0)
            break;
        window.x = centred_start(window.x, window.width, block_sum_i64(share.m10), mass, frame.width);
        window.y = centred_start(window.y, window.height, block_sum_i64(share.m01), mass, frame.height);
        if (window.x == summed.x && window.y == summed.y)
            break;
    }
    if (args->add_margin)
        window = with_margin(window, frame);
    move_moments(&share, frame, shared->bins, summed, window);
    const Shifted result = {window,
                            {block_sum_i64(share.m00), block_sum_i64(share.m10), block_sum_i64(share.m01),
                             block_sum_i64(share.m20), block_sum_i64(share.m11), block_sum_i64(share.m02)}};
    if (block_leader())
        *args->result = result;
}
KERNEL_BLOCK(hue_shift, HueShift, HueShared, CLASSIC_THREADS)

typedef struct {
    Grid grid;
    Image frame;
    const HueModel *model;
    uint8_t *map;
} HueBackProject;

KERNEL_FN void hue_back_project(const HueBackProject *args, int x, int y, bool edge) {
    const uint8_t *pixel = rgb_at(args->frame, x, y);
    uint8_t *weight = args->map + (size_t)y * (size_t)args->grid.width + (size_t)x;
    *weight = (uint8_t)max_i(*weight, args->model->weights[hue_of(pixel[0], pixel[1], pixel[2])]);
}
KERNEL_MAP(hue_back_project, HueBackProject)
