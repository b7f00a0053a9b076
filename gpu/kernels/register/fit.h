/* Fits a correction to matches by Gauss-Newton steps, with Tukey's weights against outliers. */
#pragma once

#include "gpu/kernels/block.h"
#include "gpu/kernels/register/correction.h"

enum { FIT_SLICES = 128, FIT_STEPS = 4 };

/* Between the grid's unit frame and an image's lens frame, which has the lens at 0 and a radius of 1. */
typedef struct {
    Homography to_lens, from_lens;
} LensFrame;

typedef struct {
    Grid grid; /* 1 x 1 */
    const Match *matches;
    int count;
    UnitFrame frame;
    float tolerance;          /* in pixels: a match agrees within this, and has no weight beyond twice this */
    const Correction *start;  /* optional */
    int terms;                /* AFFINE_TERMS, HOMOGRAPHY_TERMS or ALL_TERMS */
    LensFrame lens_a, lens_b; /* for ALL_TERMS */
    FitResult *result;
    Match *agreeing; /* optional: gets the matches, with no_measurement in place of those that disagree */
} FitMatches;

typedef struct {
    float slices[NORMAL_ENTRIES][FIT_SLICES + 1];
    double normal[NORMAL_ENTRIES];
    Correction correction;
} FitState;

/* How fast the corrected place of a pixel moves as the lens term grows. */
KERNEL_FN Vec2 lens_drift(const LensFrame *frame, Vec2 at) {
    const float nudge = 0.01F;
    const Vec2 point = homography_apply(&frame->to_lens, at.x, at.y);
    const float shrink = 1 - nudge * squared_length(point);
    const Vec2 moved = homography_apply(&frame->from_lens, shrink * point.x, shrink * point.y);
    const Vec2 drift = {(moved.x - at.x) / nudge, (moved.y - at.y) / nudge};
    return drift;
}

/* A match's two equations: how each term moves it along each axis, and last, what is left to explain. */
typedef struct {
    float x[ALL_TERMS + 1], y[ALL_TERMS + 1];
    float miss; /* squared, in tolerances, and counted only in the directions that the match is sure of */
} Equations;

KERNEL_FN Equations match_equations(const FitMatches *args, const Correction *correction,
                                    const Match *match) {
    const Vec2 at = to_unit_frame(args->frame, match->at), shift = correction_shift(correction, at);
    const Vec2 to = {at.x + shift.x, at.y + shift.y};
    const float radius = args->frame.radius, k = correction->terms[LENS_TERM];
    Vec2 bend = {0, 0};
    if (args->terms == ALL_TERMS) {
        const Vec2 in_a = lens_drift(&args->lens_a, at), in_b = lens_drift(&args->lens_b, to);
        bend.x = in_a.x - in_b.x;
        bend.y = in_a.y - in_b.y;
    }
    const Vec2 left = {match->shift.x / radius - shift.x - k * bend.x,
                       match->shift.y / radius - shift.y - k * bend.y};
    const float weighed =
        match->xx * left.x * left.x + 2 * match->xy * left.x * left.y + match->yy * left.y * left.y;
    const float to_tolerances = radius / args->tolerance;
    const Equations equations = {{at.x, at.y, 1, 0, 0, 0, -at.x * to.x, -at.y * to.x, bend.x, left.x},
                                 {0, 0, 0, at.x, at.y, 1, -at.x * to.y, -at.y * to.y, bend.y, left.y},
                                 2 * weighed / (match->xx + match->yy) * to_tolerances * to_tolerances};
    return equations;
}

KERNEL_FN void add_match(const Equations *equations, const Match *match, float *sums) {
    const float nearness = 1 - 0.25F * equations->miss, weight = nearness * nearness;
    if (!(nearness > 0))
        return;
    UNROLL
    for (int row = 0; row <= ALL_TERMS; row++) {
        const float x = weight * (match->xx * equations->x[row] + match->xy * equations->y[row]);
        const float y = weight * (match->xy * equations->x[row] + match->yy * equations->y[row]);
        UNROLL
        for (int column = 0; column <= row; column++)
            sums[normal_entry(row, column)] += x * equations->x[column] + y * equations->y[column];
    }
}

/* Both back ends add the same slices in the same order. */
KERNEL_FN void sum_normal_equations(const FitMatches *args, FitState *state) {
    FOR_THREADS(slice, FIT_SLICES) {
        float sums[NORMAL_ENTRIES] = {0};
        for (int i = slice; i < args->count; i += FIT_SLICES) {
            const Match match = args->matches[i];
            if (match_found(&match)) {
                const Equations equations = match_equations(args, &state->correction, &match);
                add_match(&equations, &match, sums);
            }
        }
        UNROLL
        for (int entry = 0; entry < NORMAL_ENTRIES; entry++)
            state->slices[entry][slice] = sums[entry];
    }
    block_sync();
    FOR_THREADS(entry, NORMAL_ENTRIES) {
        double sum = 0;
        for (int slice = 0; slice < FIT_SLICES; slice++)
            sum += state->slices[entry][slice];
        state->normal[entry] = sum;
    }
    block_sync();
}

/* Solves by L D L' and adds the step. Terms that are not fitted, or that nothing holds, stay as they are. */
KERNEL_FN void take_step(const double *normal, int terms, Correction *correction) {
    const double ridge = 1e-6 * (normal[normal_entry(2, 2)] + normal[normal_entry(5, 5)]);
    double lower[NORMAL_ENTRIES], inverse[ALL_TERMS], step[ALL_TERMS];
    UNROLL
    for (int row = 0; row <= ALL_TERMS; row++) {
        UNROLL
        for (int column = 0; column <= min_i(row, ALL_TERMS - 1); column++) {
            double value = normal[normal_entry(row, column)];
            UNROLL
            for (int i = 0; i < column; i++)
                value -= lower[normal_entry(row, i)] * inverse[i] * lower[normal_entry(column, i)];
            lower[normal_entry(row, column)] = value;
            if (column == row)
                inverse[row] = row < terms && value > 0 ? 1 / (value + ridge) : 0;
        }
    }
    UNROLL
    for (int row = ALL_TERMS - 1; row >= 0; row--) {
        double value = lower[normal_entry(ALL_TERMS, row)];
        UNROLL
        for (int i = row + 1; i < ALL_TERMS; i++)
            value -= lower[normal_entry(i, row)] * step[i];
        step[row] = value * inverse[row];
        correction->terms[row] += (float)step[row];
    }
}

KERNEL_FN void report_fit(const FitMatches *args, const FitState *state) {
    int measured = 0, found = 0, agreeing = 0;
    FOR_THREADS(i, args->count) {
        const Match match = args->matches[i];
        const bool agrees = match_found(&match) && match_equations(args, &state->correction, &match).miss < 1;
        measured += is_number(match.at.x);
        found += match_found(&match);
        agreeing += agrees;
        if (args->agreeing)
            args->agreeing[i] = agrees ? match : no_measurement();
    }
    measured = block_sum_i32(measured);
    found = block_sum_i32(found);
    agreeing = block_sum_i32(agreeing);
    FOR_THREADS(entry, NORMAL_ENTRIES)
        args->result->normal[entry] = (float)state->normal[entry];
    if (block_leader()) {
        args->result->correction = state->correction;
        args->result->measured = measured;
        args->result->found = found;
        args->result->agreeing = agreeing;
    }
}

KERNEL_FN void fit_matches(const FitMatches *args, FitState *state, int column, int row) {
    FOR_THREADS(term, ALL_TERMS)
        state->correction.terms[term] = args->start ? args->start->terms[term] : 0;
    block_sync();
    for (int step = 0; step < FIT_STEPS; step++) {
        sum_normal_equations(args, state);
        if (block_leader())
            take_step(state->normal, args->terms, &state->correction);
        block_sync();
    }
    report_fit(args, state);
}
KERNEL_BLOCK(fit_matches, FitMatches, FitState, FIT_SLICES)
