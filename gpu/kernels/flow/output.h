/* What a client gets of a field. Each kernel samples or reduces, so that little leaves the device. */
#pragma once

#include "gpu/kernels/block.h"
#include "gpu/kernels/flow/reduced.h"

/* ---- Every step-th pixel, in one of several encodings ---- */

typedef struct {
    Grid grid; /* samples */
    int step;
    MotionField field;
    void *target;
    const float *full_scale; /* colours only: the length that is drawn fully saturated */
    MotionField backward;    /* occlusions only */
} FlowSample;

KERNEL_FN Motion sampled_motion(const FlowSample *args, int x, int y) {
    return field_at(args->field, (y * args->field.width + x) * args->step);
}

KERNEL_FN size_t sample_index(const FlowSample *args, int x, int y) {
    return (size_t)y * (size_t)args->grid.width + (size_t)x;
}

KERNEL_FN void flow_as_floats(const FlowSample *args, int x, int y, bool edge) {
    const Motion motion = sampled_motion(args, x, y);
    float *pair = (float *)args->target + 2 * sample_index(args, x, y);
    pair[0] = motion.u;
    pair[1] = motion.v;
}
KERNEL_MAP(flow_as_floats, FlowSample)

/* IEEE binary16, rounded to nearest even and saturated. */
KERNEL_FN uint16_t half_of(float value) {
    const float largest = 65504, least_normal = 0x1p-14F;
    const FloatBits whole = {value}, size = {min_f(fabsf(value), largest)};
    /* The last bit of 0.5 is worth the least subnormal half, so the addition does the rounding. */
    const FloatBits subnormal = {size.value + 0.5F};
    const uint32_t rebiased = size.bits - ((127U - 15U) << 23);
    const uint32_t normal = (rebiased + 0xfff + (rebiased >> 13 & 1)) >> 13;
    return (uint16_t)((whole.bits >> 16 & 0x8000) |
                      (size.value < least_normal ? subnormal.bits & 0x7ff : normal));
}

KERNEL_FN void flow_as_halves(const FlowSample *args, int x, int y, bool edge) {
    const Motion motion = sampled_motion(args, x, y);
    uint16_t *pair = (uint16_t *)args->target + 2 * sample_index(args, x, y);
    pair[0] = half_of(motion.u);
    pair[1] = half_of(motion.v);
}
KERNEL_MAP(flow_as_halves, FlowSample)

KERNEL_FN void flow_as_kitti(const FlowSample *args, int x, int y, bool edge) {
    const float zero = 32768, per_pixel = 64;
    const Motion motion = sampled_motion(args, x, y);
    const size_t first = 3 * sample_index(args, x, y);
    sample_store(args->target, DEPTH_U16, first, zero + per_pixel * motion.u);
    sample_store(args->target, DEPTH_U16, first + 1, zero + per_pixel * motion.v);
    sample_store(args->target, DEPTH_U16, first + 2, 1);
}
KERNEL_MAP(flow_as_kitti, FlowSample)

/* The angle of (x, y) in turns, 0 to 1, to within 2e-6. Unlike atan2f it is the same on both back ends. */
KERNEL_FN float turns_of(float x, float y) {
    const float t = min_f(fabsf(x), fabsf(y)) / max_f(max_f(fabsf(x), fabsf(y)), 1e-30F), s = t * t;
    /* Abramowitz and Stegun 4.4.47, over 2 pi. */
    const float octant =
        t * (0.15913362F + s * (-0.05256880F + s * (0.02867033F + s * (-0.01354934F + s * 0.00331601F))));
    const float quadrant = fabsf(y) > fabsf(x) ? 0.25F - octant : octant;
    const float half = x < 0 ? 0.5F - quadrant : quadrant;
    return y < 0 ? 1 - half : half;
}

/* 0 before `start`, and 1 from `length` entries after it. */
KERNEL_FN float ramp(float entry, float start, float length) {
    return clamp_f((entry - start) * (1 / length), 0, 1);
}

/* Middlebury's wheel of 55 entries: red, yellow, green, cyan, blue and magenta, at these places. */
enum {
    WHEEL_YELLOW = 15,
    WHEEL_GREEN = 21,
    WHEEL_CYAN = 25,
    WHEEL_BLUE = 36,
    WHEEL_MAGENTA = 49,
    WHEEL_ENTRIES = 55
};

KERNEL_FN void flow_as_colours(const FlowSample *args, int x, int y, bool edge) {
    const float beyond_scale = 0.75F; /* longer motions are dimmed */
    const float rounding = 0.49F;     /* halves go down, as in the published wheel */
    const Motion motion = sampled_motion(args, x, y);
    const float length = sqrtf(squared_length(motion.u, motion.v)), full_scale = *args->full_scale;
    const float saturation = min_f(length / max_f(full_scale, 1e-30F), 1);
    const float at = turns_of(motion.u, motion.v) * (WHEEL_ENTRIES - 1);
    const float hue[] = {1 - ramp(at, WHEEL_YELLOW, WHEEL_GREEN - WHEEL_YELLOW) +
                             ramp(at, WHEEL_BLUE, WHEEL_MAGENTA - WHEEL_BLUE),
                         ramp(at, 0, WHEEL_YELLOW) - ramp(at, WHEEL_CYAN, WHEEL_BLUE - WHEEL_CYAN),
                         ramp(at, WHEEL_GREEN, WHEEL_CYAN - WHEEL_GREEN) -
                             ramp(at, WHEEL_MAGENTA, WHEEL_ENTRIES - WHEEL_MAGENTA)};
    const float gain = UINT8_MAX * (length > full_scale ? beyond_scale : 1);
    uint8_t *rgb = (uint8_t *)args->target + 3 * sample_index(args, x, y);
    UNROLL
    for (int i = 0; i < 3; i++)
        rgb[i] = (uint8_t)(int)(gain * (1 - saturation * (1 - hue[i])) + rounding);
}
KERNEL_MAP(flow_as_colours, FlowSample)

/* The two-way test of Sundaram, Brox and Keutzer, which allows fast motion a wider miss. */
KERNEL_FN bool is_occluded(MotionField forward, MotionField backward, int x, int y) {
    const float allowed_miss = 0.5F, allowed_share = 0.01F; /* both squared */
    const RoundTrip trip = round_trip(forward, backward, x, y);
    return !trip.stays_in_view | (trip.squared_miss > allowed_miss + allowed_share * trip.squared_travel);
}

KERNEL_FN void flow_as_occlusions(const FlowSample *args, int x, int y, bool edge) {
    const bool occluded = is_occluded(args->field, args->backward, x * args->step, y * args->step);
    ((uint8_t *)args->target)[sample_index(args, x, y)] = occluded ? UINT8_MAX : 0;
}
KERNEL_MAP(flow_as_occlusions, FlowSample)

/* ---- Chosen points ---- */

typedef struct {
    Grid grid; /* one row */
    const FlowPoint *points;
    MotionField field, backward;
    PointMotion *target;
} FlowAtPoints;

KERNEL_FN void flow_at_points(const FlowAtPoints *args, int i, int row, bool edge) {
    const MotionField field = args->field;
    const float x = clamp_f(args->points[i].x, 0, (float)(field.width - 1));
    const float y = clamp_f(args->points[i].y, 0, (float)(field.height - 1));
    args->target[i].u = plane_bilinear(field.u, field.width, field.height, x, y);
    args->target[i].v = plane_bilinear(field.v, field.width, field.height, x, y);
    args->target[i].occluded = is_occluded(field, args->backward, (int)rintf(x), (int)rintf(y));
}
KERNEL_MAP(flow_at_points, FlowAtPoints)

/* ---- Reductions ---- */

typedef struct {
    Grid grid; /* cells */
    int side;  /* of a cell, in pixels */
    MotionField field;
    FlowCell *cells;
    Level a, b; /* at full size; without them no firmness is measured */
} FlowCells;

KERNEL_FN float luma_near(Level level, int x, int y) {
    return luma_of(level.colour[index_near(level.width, level.height, x, y, true)]);
}

/* Multiplies one image's gradient by the other's, so that noise cancels. */
KERNEL_FN Firmness firmness_in(const FlowCells *args, int left, int top, int right, int bottom) {
    const int stride = max_i(args->side / 8, 1);
    const Level a = args->a, b = args->b;
    Firmness sums = {0, 0, 0, 0};
    float bias = 0, count = 0;
    for (int y = top; y < bottom; y += stride) {
        for (int x = left; x < right; x += stride) {
            const Motion motion = field_at(args->field, y * a.width + x);
            const int to_x = (int)clamp_f((float)x + motion.u + 0.5F, 0, (float)(b.width - 1));
            const int to_y = (int)clamp_f((float)y + motion.v + 0.5F, 0, (float)(b.height - 1));
            const float ax = luma_near(a, x + 1, y) - luma_near(a, x - 1, y),
                        ay = luma_near(a, x, y + 1) - luma_near(a, x, y - 1);
            const float bx = luma_near(b, to_x + 1, to_y) - luma_near(b, to_x - 1, to_y),
                        by = luma_near(b, to_x, to_y + 1) - luma_near(b, to_x, to_y - 1);
            const float difference = luma_near(b, to_x, to_y) - luma_near(a, x, y);
            sums.xx += ax * bx / 4;
            sums.xy += (ax * by + ay * bx) / 8;
            sums.yy += ay * by / 4;
            sums.residual += difference * difference;
            bias += difference;
            count++;
        }
    }
    sums.residual -= bias * bias / count;
    return sums;
}

KERNEL_FN void flow_cells(const FlowCells *args, int x, int y, bool edge) {
    const MotionField field = args->field;
    const int right = min_i((x + 1) * args->side, field.width),
              bottom = min_i((y + 1) * args->side, field.height);
    Blend blend = {0, 0, 0};
    float total = 0, longest = 0;
    for (int row = y * args->side; row < bottom; row++) {
        for (int column = x * args->side; column < right; column++) {
            const Motion motion = field_at(field, row * field.width + column);
            const float length = sqrtf(squared_length(motion.u, motion.v));
            blend_add(&blend, motion, 1);
            total += length;
            longest = max_f(length, longest);
        }
    }
    FlowCell cell = {blend_mean(blend, 1), total, longest, {0, 0, 0, 0}};
    if (args->a.colour)
        cell.firmness = firmness_in(args, x * args->side, y * args->side, right, bottom);
    args->cells[y * args->grid.width + x] = cell;
}
KERNEL_MAP(flow_cells, FlowCells)

enum { REDUCTION_THREADS = 1024 };

typedef struct {
    Grid grid; /* 1 x 1 */
    const FlowCell *cells;
    int count;
    float *longest, *copy;
} FlowLongest;

KERNEL_FN void flow_longest(const FlowLongest *args, char *unused, int x, int y) {
    float longest = 0;
    FOR_THREADS(i, args->count)
        longest = max_f(args->cells[i].longest, longest);
    longest = block_max_f32(longest);
    if (block_leader())
        *args->longest = *args->copy = longest;
}
KERNEL_BLOCK(flow_longest, FlowLongest, char, REDUCTION_THREADS)
