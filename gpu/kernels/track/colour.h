/* The colour model (after Possegger's DAT): histograms of a target and of its surround give each colour a
 * likelihood, target / (target + suspicion x surround). */
#pragma once

#include "gpu/kernels/block.h"
#include "gpu/kernels/track/view.h"

enum { CLOSE_UP_PIXELS = CLOSE_UP_SIDE * CLOSE_UP_SIDE, COLOUR_THREADS = 512 };

typedef struct {
    float target[COLOUR_BINS], surround[COLOUR_BINS];
    uint8_t likelihoods[COLOUR_BINS];
} ColourModel;

/* A box in a close-up's pixels, measured from its middle. */
typedef struct {
    float x, y, half_width, half_height;
} Focus;

/* Where a pixel lies, in half-widths and half-heights from the focus's centre. */
typedef struct {
    float x, y;
} Offset;

KERNEL_FN Offset offset_in(Focus focus, int pixel) {
    const int row = pixel / CLOSE_UP_SIDE;
    const float middle = 0.5F * (CLOSE_UP_SIDE - 1);
    const Offset offset = {((float)(pixel % CLOSE_UP_SIDE) - middle - focus.x) * (1 / focus.half_width),
                           ((float)row - middle - focus.y) * (1 / focus.half_height)};
    return offset;
}

KERNEL_FN bool within_box(Offset offset, float reach) {
    return max_f(fabsf(offset.x), fabsf(offset.y)) <= reach;
}

/* Epanechnikov's profile over an ellipse of `reach` half-sides, in whole numbers up to `peak`. */
KERNEL_FN int profile_at(Offset offset, float reach, float peak) {
    return (int)(peak * max_f(1 - (offset.x * offset.x + offset.y * offset.y) * (1 / (reach * reach)), 0));
}

typedef struct {
    float reach;     /* of the target's histogram, in half-sides */
    float suspicion; /* how many times the surround counts, so that only the target's own colours stand out */
    float prior;     /* keeps rare colours from counting */
} ColourRules;

typedef struct {
    Grid grid;
    const PatchPixel *close_up;
    Focus focus;
    float rate; /* 1 starts the model */
    ColourRules rules;
    ColourModel *model;
} ColourLearn;

typedef struct {
    int target[COLOUR_BINS], surround[COLOUR_BINS];
} ColourCounts;

/* A bin takes a little from its neighbours, so that a colour which wavers across a border is still known. */
KERNEL_FN float softened(const int *counts, int bin) {
    int around = 0;
    UNROLL
    for (int step = 1; step < COLOUR_BINS; step *= 16) {
        const int place = bin / step % 16;
        around += counts[bin - step * min_i(place, 1)] + counts[bin + step * min_i(15 - place, 1)];
    }
    return (float)counts[bin] + 0.01F * (float)around;
}

KERNEL_FN void colour_learn(const ColourLearn *args, ColourCounts *counts, int cell_x, int cell_y) {
    FOR_THREADS(bin, COLOUR_BINS)
        counts->target[bin] = counts->surround[bin] = 0;
    block_sync();
    int target_total = 0, surround_total = 0;
    FOR_THREADS(i, CLOSE_UP_PIXELS) {
        const PatchPixel pixel = args->close_up[i];
        const Offset offset = offset_in(args->focus, i);
        const int weight = pixel_is_inside(pixel) * profile_at(offset, args->rules.reach, 64);
        const int around = pixel_is_inside(pixel) && !weight && !within_box(offset, 1);
        if (weight + around)
            shared_add((around ? counts->surround : counts->target) + colour_bin(pixel), weight + around);
        target_total += weight;
        surround_total += around;
    }
    const float target_gain = args->rate / (float)max_i(block_sum_i32(target_total), 1);
    const float surround_gain = args->rate / (float)max_i(block_sum_i32(surround_total), 1);
    ColourModel *model = args->model;
    const bool starting = args->rate == 1;
    /* The floor keeps unseen colours from decaying into denormal numbers, which are slow. */
    const float least = 1e-12F, keep = 1 - args->rate;
    SIMD_LOOP()
    FOR_THREADS(bin, COLOUR_BINS) {
        const float target = max_f(
            (starting ? 0 : keep * model->target[bin]) + target_gain * softened(counts->target, bin), least);
        const float surround = max_f((starting ? 0 : keep * model->surround[bin]) +
                                         surround_gain * softened(counts->surround, bin),
                                     least);
        model->target[bin] = target;
        model->surround[bin] = surround;
        const float ratio = target / (target + args->rules.suspicion * surround + args->rules.prior);
        model->likelihoods[bin] = (uint8_t)(int)(FULL_WEIGHT * ratio + 0.5F);
    }
}
KERNEL_BLOCK(colour_learn, ColourLearn, ColourCounts, COLOUR_THREADS)

typedef struct {
    Grid grid;
    const PatchPixel *patch;
    int cell_side;
    const ColourModel *model;
    CellColour *cells;
} ColourCells;

KERNEL_FN CellColour cell_colour(uint32_t red_and_blue, uint32_t green, uint32_t likelihood, int side) {
    const float mean = 1 / (float)(side * side);
    const CellColour cell = {mean * (float)(red_and_blue & 0xffff), mean * (float)green,
                             mean * (float)(red_and_blue >> 16), mean * (float)likelihood};
    return cell;
}

#ifndef __CUDACC__
/* The CPU works out the bins of a full-sized cell a row at a time, and only then looks them up. */
KERNEL_FN CellColour full_cell_colour(const PatchPixel *corner, ptrdiff_t stride,
                                      const uint8_t *likelihoods) {
    PatchPixel pixels[CELL * CELL];
    int bins[CELL * CELL];
    UNROLL
    for (ptrdiff_t j = 0; j < CELL; j++)
        __builtin_memcpy(pixels + CELL * j, corner + j * stride, CELL * sizeof *pixels);
    uint32_t red_and_blue = 0, green = 0, likelihood = 0;
    SIMD_LOOP(reduction(+ : red_and_blue, green) simdlen(CELL))
    for (int i = 0; i < CELL * CELL; i++) {
        red_and_blue += pixels[i] & 0xff00ff;
        green += pixel_channel(pixels[i], 1);
        bins[i] = colour_bin(pixels[i]);
    }
    UNROLL
    for (int i = 0; i < CELL * CELL; i++)
        likelihood += pixel_is_inside(pixels[i]) * likelihoods[bins[i]];
    return cell_colour(red_and_blue, green, likelihood, CELL);
}
#endif

KERNEL_FN void colour_cells(const ColourCells *args, int x, int y, bool edge) {
    const int side = args->cell_side, stride = side * args->grid.width;
#ifndef __CUDACC__
    if (side == CELL) {
        args->cells[y * args->grid.width + x] =
            full_cell_colour(args->patch + CELL * (y * stride + x), stride, args->model->likelihoods);
        return;
    }
#endif
    uint32_t red_and_blue = 0, green = 0, likelihood = 0;
    for (int j = 0; j < side; j++) {
        for (int i = 0; i < side; i++) {
            const PatchPixel pixel = args->patch[(side * y + j) * stride + side * x + i];
            red_and_blue += pixel & 0xff00ff;
            green += pixel_channel(pixel, 1);
            likelihood += pixel_is_inside(pixel) * args->model->likelihoods[colour_bin(pixel)];
        }
    }
    const CellColour cell = cell_colour(red_and_blue, green, likelihood, side);
    args->cells[y * args->grid.width + x] = cell;
}
KERNEL_MAP(colour_cells, ColourCells)

typedef struct {
    Grid grid;
    Image frame;
    const Levels *levels;
    const ColourModel *model;
    uint8_t *map;
} ColourBackProject;

KERNEL_FN void colour_back_project(const ColourBackProject *args, int x, int y, bool edge) {
    const size_t i = (size_t)y * (size_t)args->grid.width + (size_t)x;
    const PatchPixel pixel = frame_pixel(args->frame, args->levels, i);
    args->map[i] = (uint8_t)max_i(args->map[i], args->model->likelihoods[colour_bin(pixel)]);
}
KERNEL_MAP(colour_back_project, ColourBackProject)

/* The target's colours in a close-up, in its pixels. */
typedef struct {
    float x, y;           /* their centroid, from the middle */
    float xx, xy, yy;     /* their second moments about it */
    float inside, around; /* the mean likelihood in the box and in its surround, in 0..1 */
} Blob;

typedef struct {
    Grid grid;
    const PatchPixel *close_up;
    const ColourModel *model;
    Focus focus;
    int shifts;
    float shift_reach, moment_reach;
    Blob *blob;
} ColourShift;

typedef struct {
    int likelihoods[CLOSE_UP_PIXELS]; /* -1 outside the frame */
} Likelihoods;

/* Squaring keeps colours that the surround shares from counting by their area alone. */
KERNEL_FN int mass_of(int likelihood) {
    return max_i(likelihood, 0) * likelihood >> 8;
}

/* One step of mean shift. */
KERNEL_FN Focus shifted_focus(const Likelihoods *shared, Focus focus, float reach) {
    int mass = 0, sum_x = 0, sum_y = 0;
    SIMD_LOOP(reduction(+ : mass, sum_x, sum_y))
    FOR_THREADS(i, CLOSE_UP_PIXELS) {
        const int weight = mass_of(shared->likelihoods[i]) * profile_at(offset_in(focus, i), reach, 32);
        mass += weight;
        sum_x += weight * (i % CLOSE_UP_SIDE - CLOSE_UP_SIDE / 2);
        sum_y += weight * (i / CLOSE_UP_SIDE - CLOSE_UP_SIDE / 2);
    }
    mass = block_sum_i32(mass);
    sum_x = block_sum_i32(sum_x);
    sum_y = block_sum_i32(sum_y);
    focus.x = mass > 0 ? (float)sum_x / (float)mass + 0.5F : focus.x;
    focus.y = mass > 0 ? (float)sum_y / (float)mass + 0.5F : focus.y;
    return focus;
}

KERNEL_FN void measure_spread(const Likelihoods *shared, Focus focus, float reach, Blob *blob) {
    int mass = 0, sum_x = 0, sum_y = 0, sum_xx = 0, sum_xy = 0, sum_yy = 0;
    SIMD_LOOP(reduction(+ : mass, sum_x, sum_y, sum_xx, sum_xy, sum_yy))
    FOR_THREADS(i, CLOSE_UP_PIXELS) {
        const int weight =
            mass_of(shared->likelihoods[i]) * min_i(profile_at(offset_in(focus, i), reach, 64), 16) >> 4;
        const int x = i % CLOSE_UP_SIDE - CLOSE_UP_SIDE / 2, y = i / CLOSE_UP_SIDE - CLOSE_UP_SIDE / 2;
        mass += weight;
        sum_x += weight * x;
        sum_y += weight * y;
        sum_xx += weight * x * x;
        sum_xy += weight * x * y;
        sum_yy += weight * y * y;
    }
    const float mean = 1 / (float)max_i(block_sum_i32(mass), 1);
    const float x = mean * (float)block_sum_i32(sum_x), y = mean * (float)block_sum_i32(sum_y);
    blob->xx = mean * (float)block_sum_i32(sum_xx) - x * x;
    blob->xy = mean * (float)block_sum_i32(sum_xy) - x * y;
    blob->yy = mean * (float)block_sum_i32(sum_yy) - y * y;
}

KERNEL_FN void measure_contrast(const Likelihoods *shared, Focus focus, Blob *blob) {
    int inside = 0, inside_count = 0, all = 0, all_count = 0;
    SIMD_LOOP(reduction(+ : inside, inside_count, all, all_count))
    FOR_THREADS(i, CLOSE_UP_PIXELS) {
        const int seen = shared->likelihoods[i] >= 0, boxed = seen & within_box(offset_in(focus, i), 1);
        inside += boxed * shared->likelihoods[i];
        inside_count += boxed;
        all += seen * shared->likelihoods[i];
        all_count += seen;
    }
    inside = block_sum_i32(inside);
    inside_count = block_sum_i32(inside_count);
    blob->inside = (float)inside / (float)(FULL_WEIGHT * max_i(inside_count, 1));
    all = block_sum_i32(all);
    blob->around =
        (float)(all - inside) / (float)(FULL_WEIGHT * max_i(block_sum_i32(all_count) - inside_count, 1));
}

KERNEL_FN void colour_shift(const ColourShift *args, Likelihoods *shared, int cell_x, int cell_y) {
    FOR_THREADS(i, CLOSE_UP_PIXELS) {
        const PatchPixel pixel = args->close_up[i];
        shared->likelihoods[i] = pixel_is_inside(pixel) ? args->model->likelihoods[colour_bin(pixel)] : -1;
    }
    block_sync();
    Focus focus = args->focus;
    for (int shift = 0; shift < args->shifts; shift++)
        focus = shifted_focus(shared, focus, args->shift_reach);
    Blob blob = {focus.x, focus.y, 0, 0, 0, 0, 0};
    measure_spread(shared, focus, args->moment_reach, &blob);
    measure_contrast(shared, args->focus, &blob);
    if (block_leader())
        *args->blob = blob;
}
KERNEL_BLOCK(colour_shift, ColourShift, Likelihoods, COLOUR_THREADS)
