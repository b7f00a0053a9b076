/* Outlier removal: finds the affine correction that most matches agree with (RANSAC), drops the others, and
 * fits the rest by least squares through the SVD pseudo-inverse. */
#pragma once

#include "gpu/kernels/block.h"
#include "gpu/kernels/register/correction.h"

enum { CONSENSUS_TRIALS = 512 };

typedef struct {
    Grid grid; /* 1 x 1 */
    const Match *matches;
    int count; /* at most MOST_BLOCKS */
    UnitFrame frame;
    float tolerance; /* in pixels */
    Correction *correction;
} FindConsensus;

/* The matches that were found, in the unit frame. */
typedef struct {
    float x[MOST_BLOCKS], y[MOST_BLOCKS], u[MOST_BLOCKS], v[MOST_BLOCKS];
    int count;
} Voters;

KERNEL_FN void gather_voters(const FindConsensus *args, Voters *voters) {
    FOR_THREADS(i, args->count) {
        const Match match = args->matches[i];
        const Vec2 at = to_unit_frame(args->frame, match.at);
        voters->x[i] = match_found(&match) ? at.x : NAN;
        voters->y[i] = at.y;
        voters->u[i] = match.shift.x / args->frame.radius;
        voters->v[i] = match.shift.y / args->frame.radius;
    }
    block_sync();
    if (block_leader()) {
        int kept = 0;
        for (int i = 0; i < args->count; i++) {
            const float x = voters->x[i], y = voters->y[i], u = voters->u[i], v = voters->v[i];
            voters->x[kept] = x, voters->y[kept] = y, voters->u[kept] = u, voters->v[kept] = v;
            kept += is_number(x);
        }
        voters->count = kept;
    }
    block_sync();
}

KERNEL_FN int draw_voter(const Voters *voters, int draw) {
    uint32_t mixed = (uint32_t)draw * 0x9e3779b1U;
    mixed = (mixed ^ mixed >> 15) * 0x85ebca77U;
    return (int)((mixed >> 16) * (uint32_t)voters->count >> 16);
}

/* The affine map through three matches. Trial 0 is no correction, as is any trial that would distort wildly.
 */
KERNEL_FN Correction trial_correction(const Voters *voters, int trial) {
    const float wildest = 0.5F;
    const int i = draw_voter(voters, 3 * trial), j = draw_voter(voters, 3 * trial + 1);
    const int k = draw_voter(voters, 3 * trial + 2);
    const float x1 = voters->x[j] - voters->x[i], y1 = voters->y[j] - voters->y[i];
    const float x2 = voters->x[k] - voters->x[i], y2 = voters->y[k] - voters->y[i];
    const float scale = 1 / (x1 * y2 - x2 * y1);
    Correction found = {{0}}, none = {{0}};
    bool mild = trial > 0;
    UNROLL
    for (int axis = 0; axis < 2; axis++) {
        const float *shifts = axis ? voters->v : voters->u;
        const float d1 = shifts[j] - shifts[i], d2 = shifts[k] - shifts[i];
        float *row = found.terms + 3 * axis;
        row[0] = scale * (d1 * y2 - d2 * y1);
        row[1] = scale * (d2 * x1 - d1 * x2);
        row[2] = shifts[i] - row[0] * voters->x[i] - row[1] * voters->y[i];
        mild &= fabsf(row[0]) + fabsf(row[1]) < wildest;
    }
    return mild ? found : none;
}

KERNEL_FN bool voter_agrees(const Voters *voters, int i, const Correction *affine, float tolerance) {
    const float *t = affine->terms;
    const Vec2 miss = {t[0] * voters->x[i] + t[1] * voters->y[i] + t[2] - voters->u[i],
                       t[3] * voters->x[i] + t[4] * voters->y[i] + t[5] - voters->v[i]};
    return squared_length(miss) < tolerance * tolerance;
}

typedef struct {
    float xx, xy, yy;
} Symmetric2;

/* For centred points P = U S V', given P'P, returns V S^-2 V', which times P' is their pseudo-inverse. A
 * singular value near zero is dropped, so points on one line leave the map unchanged across it. */
KERNEL_FN Symmetric2 inverse_by_svd(Symmetric2 scatter) {
    const float negligible = 1e-3F, middle = 0.5F * (scatter.xx + scatter.yy);
    const Vec2 skew = {0.5F * (scatter.xx - scatter.yy), scatter.xy};
    const float spread = sqrtf(squared_length(skew)), larger = middle + spread, smaller = middle - spread;
    const float along = larger > 0 ? 1 / larger : 0, across = smaller > negligible * larger ? 1 / smaller : 0;
    const float mean = 0.5F * (along + across), turn = spread > 0 ? 0.5F * (along - across) / spread : 0;
    const Symmetric2 inverse = {mean + turn * skew.x, turn * skew.y, mean - turn * skew.x};
    return inverse;
}

KERNEL_FN Correction fit_agreeing(const Voters *voters, const Correction *trial, float tolerance) {
    float count = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0, sums[2][3] = {{0}};
    for (int i = 0; i < voters->count; i++) {
        const float one = voter_agrees(voters, i, trial, tolerance) ? 1.0F : 0.0F;
        const float px = one * voters->x[i], py = one * voters->y[i], u = voters->u[i], v = voters->v[i];
        count += one, x += px, y += py;
        xx += px * px, xy += px * py, yy += py * py;
        sums[0][0] += px * u, sums[0][1] += py * u, sums[0][2] += one * u;
        sums[1][0] += px * v, sums[1][1] += py * v, sums[1][2] += one * v;
    }
    count = max_f(count, 1);
    const Vec2 mean = {x / count, y / count};
    const Symmetric2 scatter = {xx - x * mean.x, xy - x * mean.y, yy - y * mean.y};
    const Symmetric2 inverse = inverse_by_svd(scatter);
    Correction fitted = {{0}};
    UNROLL
    for (int axis = 0; axis < 2; axis++) {
        const float *sum = sums[axis];
        const Vec2 moment = {sum[0] - mean.x * sum[2], sum[1] - mean.y * sum[2]};
        float *row = fitted.terms + 3 * axis;
        row[0] = inverse.xx * moment.x + inverse.xy * moment.y;
        row[1] = inverse.xy * moment.x + inverse.yy * moment.y;
        row[2] = sum[2] / count - row[0] * mean.x - row[1] * mean.y;
    }
    return fitted;
}

KERNEL_FN void find_consensus(const FindConsensus *args, Voters *voters, int column, int row) {
    const float tolerance = args->tolerance / args->frame.radius;
    gather_voters(args, voters);
    uint64_t key = UINT64_MAX;
    FOR_THREADS(trial, CONSENSUS_TRIALS) {
        const Correction affine = trial_correction(voters, trial);
        int votes = 0;
        for (int i = 0; i < voters->count; i++)
            votes += voter_agrees(voters, i, &affine, tolerance);
        key = lesser_key(key, rank_key((float)-votes, trial));
    }
    const Correction best = trial_correction(voters, rank_key_index(block_min_u64(key)));
    if (block_leader())
        *args->correction = fit_agreeing(voters, &best, tolerance);
}
KERNEL_BLOCK(find_consensus, FindConsensus, Voters, CONSENSUS_TRIALS)
