/* From the motions of patches to a motion for each pixel: blend, check both ways, mend by medians, enlarge.
 */
#pragma once

#include "gpu/kernels/block.h"
#include "gpu/kernels/flow/field.h"

/* ---- Each pixel blends the four nearest patches, each by how well it explains that pixel ---- */

typedef struct {
    Grid grid;
    Level from, to;
    float patches_per_pixel;
    MotionField patches, target;
} FlowDensify;

static const float RESIDUAL_FLOOR = 0.1F; /* squared: smaller residuals are all as good */

KERNEL_FN float texture_between(Level level, float x, float y) {
    x = clamp_f(x, 0, (float)(level.width - 1));
    y = clamp_f(y, 0, (float)(level.height - 1));
    const int left = (int)x, top = (int)y, pitch = texture_pitch(level), first = top * pitch + left;
    const float across = x - (float)left, down = y - (float)top;
    const float a = level.texture[first], b = level.texture[first + 1];
    const float c = level.texture[first + pitch], d = level.texture[first + pitch + 1];
    const float upper = a + across * (b - a), lower = c + across * (d - c);
    return upper + down * (lower - upper);
}

KERNEL_FN void flow_densify(const FlowDensify *args, int x, int y, bool edge) {
    const MotionField patches = args->patches;
    const int right = (int)(((float)x + 0.5F) * args->patches_per_pixel + 0.5F);
    const int bottom = (int)(((float)y + 0.5F) * args->patches_per_pixel + 0.5F);
    const float own = args->from.texture[y * texture_pitch(args->from) + x];
    Blend blend = {0, 0, 0};
    UNROLL
    for (int i = 0; i < 4; i++) {
        const Motion motion =
            field_at(patches, index_near(patches.width, patches.height, right - i % 2, bottom - i / 2, true));
        const float residual = texture_between(args->to, (float)x + motion.u, (float)y + motion.v) - own;
        blend_add(&blend, motion, 1 / (RESIDUAL_FLOOR + residual * residual));
    }
    field_store(args->target, y * args->grid.width + x, blend_mean(blend, 1));
}
KERNEL_MAP(flow_densify, FlowDensify)

/* ---- A motion is trusted if it lands on the same colour, and the motion found there leads back ---- */

typedef struct {
    Grid grid;
    const Colour *from, *to;
    MotionField forward, backward;
    float *trust; /* up to 1 */
} FlowCheck;

static const float ROUND_TRIP_SCALE = 0.5F; /* squared pixels */
static const float LANDING_COLOUR_SCALE = 30;
static const float LEAST_TRUST = 0.001F; /* where nothing is trusted, colour alone weighs the median */

KERNEL_FN void flow_check(const FlowCheck *args, int x, int y, bool edge) {
    const int pixel = y * args->grid.width + x;
    const RoundTrip trip = round_trip(args->forward, args->backward, x, y);
    const float likeness =
        falloff(colour_distance(args->from[pixel], args->to[trip.landing]), LANDING_COLOUR_SCALE);
    const float trust = likeness * falloff(trip.squared_miss, ROUND_TRIP_SCALE);
    args->trust[pixel] = max_f(trust * (trip.stays_in_view ? 1.0F : 0.0F), LEAST_TRUST);
}
KERNEL_MAP(flow_check, FlowCheck)

/* ---- Whether the frames show one scene: the share of places that lead there and back, and look alike ----
 * Between unrelated frames the search still finds some matches that agree both ways, but not close ones. */

typedef struct {
    Grid grid; /* 1 x 1 */
    Level from, to;
    MotionField forward, backward;
    float *share;
} FlowAgreement;

enum { PROBES_ACROSS = 32, PROBES = PROBES_ACROSS * PROBES_ACROSS, PROBE_TAPS = 9, PROBE_SPACING = 3 };

typedef enum { PROBE_FLAT, PROBE_AGREES, PROBE_DIFFERS } Verdict;

/* How much 3 x 3 taps vary in the direction in which they vary less: little along a straight edge. */
KERNEL_FN float least_variation(const float *taps) {
    float across = 0, down = 0;
    UNROLL
    for (int i = 0; i < 3; i++) {
        across += squared_length(taps[3 * i] - taps[3 * i + 1], taps[3 * i + 1] - taps[3 * i + 2]);
        down += squared_length(taps[i] - taps[i + 3], taps[i + 3] - taps[i + 6]);
    }
    return min_f(across, down);
}

KERNEL_FN Verdict probe(const FlowAgreement *args, int x, int y) {
    const float allowed_miss = 0.5F, allowed_residual = 0.12F, flat = 0.3F; /* all squared */
    const RoundTrip trip = round_trip(args->forward, args->backward, x, y);
    const Motion motion = field_at(args->forward, y * args->from.width + x);
    float here[PROBE_TAPS], there[PROBE_TAPS], residuals = 0;
    UNROLL
    for (int i = 0; i < PROBE_TAPS; i++) {
        const int column = x + (i % 3 - 1) * PROBE_SPACING, row = y + (i / 3 - 1) * PROBE_SPACING;
        const float tap_x = (float)column, tap_y = (float)row;
        here[i] = texture_between(args->from, tap_x, tap_y);
        there[i] = texture_between(args->to, tap_x + motion.u, tap_y + motion.v);
        residuals += (there[i] - here[i]) * (there[i] - here[i]);
    }
    const float variation = least_variation(here) + least_variation(there);
    if (variation < flat)
        return PROBE_FLAT;
    const bool agrees = trip.stays_in_view && trip.squared_miss < allowed_miss &&
                        residuals < min_f(PROBE_TAPS * allowed_residual, variation / 2);
    return agrees ? PROBE_AGREES : PROBE_DIFFERS;
}

/* Flat places and straight edges, such as the bars around a film, have no say. A few votes in favour settle a
 * blank pair. */
KERNEL_FN void flow_agreement(const FlowAgreement *args, char *unused, int column, int row) {
    const int benefit_of_doubt = 4;
    int agreeing = 0, voting = 0;
    FOR_THREADS(i, PROBES) {
        const Verdict verdict =
            probe(args, (2 * (i % PROBES_ACROSS) + 1) * args->from.width / (2 * PROBES_ACROSS),
                  (2 * (i / PROBES_ACROSS) + 1) * args->from.height / (2 * PROBES_ACROSS));
        agreeing += verdict == PROBE_AGREES;
        voting += verdict != PROBE_FLAT;
    }
    agreeing = block_sum_i32(agreeing) + benefit_of_doubt;
    voting = block_sum_i32(voting) + benefit_of_doubt;
    if (block_leader())
        *args->share = (float)agreeing / (float)voting;
}
KERNEL_BLOCK(flow_agreement, FlowAgreement, char, PROBES)

/* ---- A vector median of 3 x 3 spaced taps, weighted by trust and by likeness of colour ----
 * Run with ever closer taps, it carries trusted motion into occlusions without crossing objects' edges. */

typedef struct {
    Grid grid;
    int spacing;
    const Colour *colour;
    MotionField source, target;
    const float *trust;
    float *new_trust;
} FlowMedian;

enum { TAPS = 9 };

static const float TAP_COLOUR_SCALE = 15, LEAST_LIKENESS = 0.005F;
static const float INHERITED_TRUST = 0.7F; /* the share of its taps' trust that a mended pixel gains */

/* The motion with the least weighted distance to the others. */
KERNEL_FN Motion weighted_median(const Motion *motions, const float *weights) {
    float costs[TAPS];
    UNROLL
    for (int i = 0; i < TAPS; i++) {
        costs[i] = 0;
        UNROLL
        for (int j = 0; j < i; j++) {
            const float distance = motion_distance(motions[i], motions[j]);
            costs[i] += weights[j] * distance;
            costs[j] += weights[i] * distance;
        }
    }
    float u = motions[0].u, v = motions[0].v, least = costs[0];
    UNROLL
    for (int i = 1; i < TAPS; i++) {
        u = costs[i] < least ? motions[i].u : u;
        v = costs[i] < least ? motions[i].v : v;
        least = min_f(costs[i], least);
    }
    const Motion median = {u, v};
    return median;
}

KERNEL_FN void flow_median(const FlowMedian *args, int x, int y, bool edge) {
    const int width = args->grid.width, pixel = y * width + x;
    const Motion own = field_at(args->source, pixel);
    Motion motions[TAPS];
    float weights[TAPS], total_weight = 0, total_likeness = 0;
    UNROLL
    for (int i = 0; i < TAPS; i++) {
        const int row = clamp_i(y + (i / 3 - 1) * args->spacing, 0, args->grid.height - 1);
        const int column = x + (i % 3 - 1) * args->spacing, tap = row * width + column;
        /* A tap beyond the side is left out, not clamped, so that the CPU loads whole rows as vectors. */
        const bool inside = (unsigned)column < (unsigned)width;
        const Colour colour = inside ? args->colour[tap] : 0;
        const float likeness =
            (inside ? 1.0F : 0.0F) *
            (LEAST_LIKENESS + falloff(colour_distance(args->colour[pixel], colour), TAP_COLOUR_SCALE));
        motions[i].u = inside ? args->source.u[tap] : own.u;
        motions[i].v = inside ? args->source.v[tap] : own.v;
        weights[i] = likeness * (inside ? args->trust[tap] : 0);
        total_weight += weights[i];
        total_likeness += likeness;
    }
    field_store(args->target, pixel, weighted_median(motions, weights));
    args->new_trust[pixel] = max_f(args->trust[pixel], INHERITED_TRUST * total_weight / total_likeness);
}
KERNEL_MAP(flow_median, FlowMedian)

/* ---- Doubling a field: bilinear, but each fine pixel leans to the coarse pixels of its own colour ---- */

typedef struct {
    Grid grid; /* the coarse level; margin 1 */
    const Colour *coarse_colour, *fine_colour;
    MotionField coarse, fine;
} FlowEnlarge;

KERNEL_FN Motion enlarged_motion(const FlowEnlarge *args, int x, int y, int corner, Colour colour,
                                 bool edge) {
    const int toward_x = 2 * (corner % 2) - 1, toward_y = 2 * (corner / 2) - 1;
    const float bilinear[] = {9, 3, 3, 1};
    Blend blend = {0, 0, 0};
    UNROLL
    for (int i = 0; i < 4; i++) {
        const int tap =
            index_near(args->grid.width, args->grid.height, x + i % 2 * toward_x, y + i / 2 * toward_y, edge);
        const float likeness =
            LEAST_LIKENESS + falloff(colour_distance(colour, args->coarse_colour[tap]), TAP_COLOUR_SCALE);
        blend_add(&blend, field_at(args->coarse, tap), bilinear[i] * likeness);
    }
    return blend_mean(blend, 2);
}

KERNEL_FN void flow_enlarge(const FlowEnlarge *args, int x, int y, bool edge) {
    const MotionField fine = args->fine;
    Motion motions[4];
    UNROLL
    for (int corner = 0; corner < 4; corner++) {
        const int pixel = index_near(fine.width, fine.height, 2 * x + corner % 2, 2 * y + corner / 2, edge);
        motions[corner] = enlarged_motion(args, x, y, corner, args->fine_colour[pixel], edge);
    }
    UNROLL
    for (int corner = 0; corner < 4; corner++) {
        const int fine_x = 2 * x + corner % 2, fine_y = 2 * y + corner / 2;
        if (!edge || (fine_x < fine.width && fine_y < fine.height))
            field_store(fine, fine_y * fine.width + fine_x, motions[corner]);
    }
}
KERNEL_MAP(flow_enlarge, FlowEnlarge)
