/* Inverse search. A grid of overlapping square patches is matched against the other frame's texture. In one
 * pass each patch takes the best of its own motion and four neighbours', then improves it by Gauss-Newton
 * steps. The steps are inverse compositional: slopes and Hessian come from the patch, and never change.
 *
 * A pass reads only the pass before, so patches run in any order. A team's lanes are a patch's columns. */
#pragma once

#include "gpu/kernels/flow/field.h"
#include "gpu/kernels/team.h"

typedef struct {
    Grid grid; /* patches */
    Level from, to;
    int stride;           /* pixels from one patch to the next */
    int reach;            /* how many patches away the neighbours are */
    int iterations;       /* of Gauss-Newton */
    MotionField coarser;  /* the flow of the level above; empty at the top */
    MotionField previous; /* the last pass's patches; empty in the first pass */
    MotionField target;
} FlowSearch;

static const float DAMPING = 0.01F;     /* a pixel, on the Hessian's diagonal: flat patches stay put */
static const float SAME_GUESS = 0.4F;   /* pixels: a neighbour this near the best is not worth trying */
static const float SHORT_STEP = 0.025F; /* pixels: the descent has arrived */

enum { MOST_STRIPS = LARGEST_PATCH * LARGEST_PATCH / TEAM_LANES, NEIGHBOURS = 4 };

/* Strip `s` holds row s % size, from column s / size * TEAM_LANES on. */
typedef struct {
    int left, top;
    Lanes value[MOST_STRIPS], slope_x[MOST_STRIPS], slope_y[MOST_STRIPS];
    float inverse_xx, inverse_xy, inverse_yy; /* of the Hessian */
} Patch;

typedef struct {
    Motion motion;
    float cost;  /* the sum of absolute differences */
    Motion next; /* where a Gauss-Newton step leads */
} Match;

KERNEL_FN int strip_count(int size) {
    return size * divide_up(size, TEAM_LANES);
}

KERNEL_FN int strip_offset(int strip, int size, int pitch) {
    return strip % size * pitch + strip / size * TEAM_LANES;
}

/* Clears the lanes that hang over the patch's right side. */
KERNEL_FN Lanes strip_trim(Lanes lanes, int strip, int size) {
    const int columns = size - strip / size * TEAM_LANES;
    return columns < TEAM_LANES ? lanes_first(lanes, columns) : lanes;
}

/* A patch is centred on its cell of the grid, but kept inside the frame. */
KERNEL_FN int patch_start(int cell, int stride, int size, int length) {
    return clamp_i(cell * stride + (stride - size) / 2, 0, max_i(length - size, 0));
}

KERNEL_FN void load_patch(const FlowSearch *args, int x, int y, int size, Patch *patch) {
    const int pitch = texture_pitch(args->from);
    patch->left = patch_start(x, args->stride, size, args->from.width);
    patch->top = patch_start(y, args->stride, size, args->from.height);
    const float *corner = args->from.texture + patch->top * pitch + patch->left;
    Lanes xx = lanes_of(0), xy = xx, yy = xx;
    UNROLL
    for (int strip = 0; strip < strip_count(size); strip++) {
        const float *first = corner + strip_offset(strip, size, pitch);
        const Lanes dx = strip_trim(0.5F * (lanes_load(first + 1) - lanes_load(first - 1)), strip, size);
        const Lanes dy =
            strip_trim(0.5F * (lanes_load(first + pitch) - lanes_load(first - pitch)), strip, size);
        patch->value[strip] = lanes_load(first);
        patch->slope_x[strip] = dx;
        patch->slope_y[strip] = dy;
        xx += dx * dx;
        xy += dx * dy;
        yy += dy * dy;
    }
    const float damping = DAMPING * (float)(size * size);
    const float a = lanes_sum(xx) + damping, b = lanes_sum(xy), c = lanes_sum(yy) + damping;
    const float inverse = 1 / (a * c - b * b);
    patch->inverse_xx = c * inverse;
    patch->inverse_xy = -b * inverse;
    patch->inverse_yy = a * inverse;
}

KERNEL_FN Lanes lanes_between(const float *first, float across) {
    const Lanes left = lanes_load(first);
    return left + across * (lanes_load(first + 1) - left);
}

KERNEL_FN Match try_motion(Level to, const Patch *patch, int size, Motion motion) {
    const int pitch = texture_pitch(to);
    const float x = clamp_f((float)patch->left + motion.u, -LARGEST_PATCH, (float)to.width);
    const float y = clamp_f((float)patch->top + motion.v, -LARGEST_PATCH, (float)to.height);
    const float left = floorf(x), top = floorf(y), across = x - left, down = y - top;
    const float *corner = to.texture + (int)top * pitch + (int)left;
    Lanes cost = lanes_of(0), pull_x = cost, pull_y = cost, lower = cost;
    UNROLL
    for (int strip = 0; strip < strip_count(size); strip++) {
        const float *first = corner + strip_offset(strip, size, pitch);
        const Lanes upper = strip % size == 0 ? lanes_between(first, across) : lower;
        lower = lanes_between(first + pitch, across);
        const Lanes residual = upper + down * (lower - upper) - patch->value[strip];
        cost += strip_trim(lanes_abs(residual), strip, size);
        pull_x += patch->slope_x[strip] * residual;
        pull_y += patch->slope_y[strip] * residual;
    }
    const float sum_x = lanes_sum(pull_x), sum_y = lanes_sum(pull_y);
    const Motion next = {motion.u - (patch->inverse_xx * sum_x + patch->inverse_xy * sum_y),
                         motion.v - (patch->inverse_xy * sum_x + patch->inverse_yy * sum_y)};
    const Match match = {motion, lanes_sum(cost), next};
    return match;
}

/* What is known so far of patch (x, y), which may lie outside the grid. */
KERNEL_FN Motion known_motion(const FlowSearch *args, int x, int y) {
    const MotionField previous = args->previous, coarser = args->coarser;
    Motion motion = {0, 0};
    if (previous.u) {
        motion = field_at(previous, index_near(previous.width, previous.height, x, y, true));
    } else if (coarser.u) {
        const int centre_x = (2 * x + 1) * args->stride / 4, centre_y = (2 * y + 1) * args->stride / 4;
        motion = field_at(coarser, index_near(coarser.width, coarser.height, centre_x, centre_y, true));
        motion.u *= 2;
        motion.v *= 2;
    }
    return motion;
}

KERNEL_FN void search_patch(const FlowSearch *args, int x, int y, int size) {
    const int reach = args->reach;
    const Motion own = known_motion(args, x, y);
    const Motion guesses[NEIGHBOURS] = {known_motion(args, x - reach, y), known_motion(args, x + reach, y),
                                        known_motion(args, x, y - reach), known_motion(args, x, y + reach)};
    Patch patch;
    load_patch(args, x, y, size, &patch);
    Match best = try_motion(args->to, &patch, size, own);
    UNROLL
    for (int i = 0; i < NEIGHBOURS; i++) {
        if (motion_distance(guesses[i], best.motion) < SAME_GUESS)
            continue;
        const Match match = try_motion(args->to, &patch, size, guesses[i]);
        if (match.cost < best.cost)
            best = match;
    }
    for (int i = 0; i < args->iterations && motion_distance(best.next, best.motion) >= SHORT_STEP; i++) {
        const Match match = try_motion(args->to, &patch, size, best.next);
        if (match.cost >= best.cost)
            break;
        best = match;
    }
    if (team_leader())
        field_store(args->target, y * args->grid.width + x, best.motion);
}

/* A kernel for each size, so that a patch stays in registers. */
KERNEL_FN void flow_search_4(const FlowSearch *args, int x, int y) {
    search_patch(args, x, y, 4);
}
KERNEL_TEAM(flow_search_4, FlowSearch)

KERNEL_FN void flow_search_8(const FlowSearch *args, int x, int y) {
    search_patch(args, x, y, 8);
}
KERNEL_TEAM(flow_search_8, FlowSearch)

KERNEL_FN void flow_search_12(const FlowSearch *args, int x, int y) {
    search_patch(args, x, y, 12);
}
KERNEL_TEAM(flow_search_12, FlowSearch)

KERNEL_FN void flow_search_16(const FlowSearch *args, int x, int y) {
    search_patch(args, x, y, 16);
}
KERNEL_TEAM(flow_search_16, FlowSearch)
