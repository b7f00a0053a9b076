/* Dense refinement: one Lucas-Kanade step in every tile of the overlap.
 *
 * In a tile both images are scaled to zero mean and unit variance, and b takes the sign of their correlation
 * rho, so each tile has its own gain and offset. The step uses the mean of their gradients, and counts for
 * |rho| / (1 - rho^2), its precision when both images are noisy. Fitting a transform to all the steps, each
 * weighted by its structure tensor, is then a Gauss-Newton step on every pixel. */
#pragma once

#include "gpu/kernels/image/sampling.h"
#include "gpu/kernels/register/match.h"
#include "gpu/kernels/team.h"

enum { TILE_MARGIN = 2, TILE_RUNS = BLOCK_SIDE * BLOCK_SIDE / TEAM_LANES };

typedef struct {
    Grid grid; /* with a margin of 1 */
    const float *source;
    float *target;
} HighPass;

/* Takes away most of the local mean. Edges lie in the same place in every band, but shading does not. */
KERNEL_FN void high_pass(const HighPass *args, int x, int y, bool edge) {
    const float removed = 0.95F;
    const ptrdiff_t width = args->grid.width;
    const bool rim = edge && (x == 0 || y == 0 || x == width - 1 || y == args->grid.height - 1);
    const float *row = args->source + y * width;
    float rise = 0;
    UNROLL
    for (int i = 0; i < 9; i++)
        rise += rim ? NAN : row[x] - (row + (i / 3 - 1) * width + i % 3 - 1)[x];
    args->target[y * width + x] = (1 - removed) * row[x] + removed / 9 * rise;
}
KERNEL_MAP(high_pass, HighPass)

typedef struct {
    Grid grid; /* tiles */
    MaskedPlane a, b;
    Match *matches;
} MeasureTiles;

/* Eight pixels in a row. */
typedef struct {
    Lanes value, across, down;
} PixelRun;

typedef struct {
    PixelRun a, b; /* zeros where either lacks data */
    Lanes present;
} RunPair;

KERNEL_FN PixelRun load_run(const float *first, int stride, float offset) {
    const PixelRun run = {lanes_load(first) - offset, 0.5F * (lanes_load(first + 1) - lanes_load(first - 1)),
                          0.5F * (lanes_load(first + stride) - lanes_load(first - stride))};
    return run;
}

KERNEL_FN PixelRun run_unless_nan(Lanes test, PixelRun run) {
    const PixelRun kept = {lanes_unless_nan(test, run.value), lanes_unless_nan(test, run.across),
                           lanes_unless_nan(test, run.down)};
    return kept;
}

KERNEL_FN RunPair load_runs(const MeasureTiles *args, int corner, int run, Vec2 means) {
    const int stride = args->a.width, runs_in_row = BLOCK_SIDE / TEAM_LANES;
    const int first = corner + run / runs_in_row * stride + run % runs_in_row * TEAM_LANES;
    const PixelRun a = load_run(args->a.data + first, stride, means.x);
    const PixelRun b = load_run(args->b.data + first, stride, means.y);
    const Lanes all = a.value + a.across + a.down + b.value + b.across + b.down;
    const RunPair pair = {run_unless_nan(all, a), run_unless_nan(all, b), lanes_unless_nan(all, lanes_of(1))};
    return pair;
}

typedef struct {
    float count;
    Vec2 means; /* of a and of b */
    Vec2 gains; /* to unit variance and a positive correlation */
    float correlation;
} TileTone;

KERNEL_FN TileTone tile_tone(const MeasureTiles *args, int corner) {
    TileTone tone = {0, {0, 0}, {0, 0}, 0};
    Lanes count = lanes_of(0), a = count, b = count, aa = count, ab = count, bb = count;
    for (int run = 0; run < TILE_RUNS; run++) {
        const RunPair pair = load_runs(args, corner, run, tone.means);
        count += pair.present;
        a += pair.a.value;
        b += pair.b.value;
    }
    tone.count = lanes_sum(count);
    tone.means.x = lanes_sum(a) / max_f(tone.count, 1);
    tone.means.y = lanes_sum(b) / max_f(tone.count, 1);
    for (int run = 0; run < TILE_RUNS; run++) {
        const RunPair pair = load_runs(args, corner, run, tone.means);
        aa += pair.a.value * pair.a.value;
        ab += pair.a.value * pair.b.value;
        bb += pair.b.value * pair.b.value;
    }
    const float covariance = lanes_sum(ab) / tone.count;
    tone.gains.x = sqrtf(tone.count / lanes_sum(aa));
    tone.gains.y = copysignf(sqrtf(tone.count / lanes_sum(bb)), covariance);
    tone.correlation = covariance * tone.gains.x * tone.gains.y;
    return tone;
}

/* The normal equations of the tile's shift. */
typedef struct {
    float xx, xy, yy;
    Vec2 pull;
    float shared; /* the share of the gradients' energy that both images have: the rest is noise */
} TileSystem;

KERNEL_FN TileSystem tile_system(const MeasureTiles *args, int corner, const TileTone *tone) {
    Lanes xx = lanes_of(0), xy = xx, yy = xx, pull_x = xx, pull_y = xx, common = xx, sum_x = xx, sum_y = xx;
    const float gain_a = tone->gains.x, gain_b = tone->gains.y;
    for (int run = 0; run < TILE_RUNS; run++) {
        const RunPair pair = load_runs(args, corner, run, tone->means);
        const Lanes across = 0.5F * (gain_a * pair.a.across + gain_b * pair.b.across);
        const Lanes down = 0.5F * (gain_a * pair.a.down + gain_b * pair.b.down);
        const Lanes difference = gain_a * pair.a.value - gain_b * pair.b.value;
        xx += across * across;
        xy += across * down;
        yy += down * down;
        sum_x += across;
        sum_y += down;
        pull_x += across * difference;
        pull_y += down * difference;
        common +=
            gain_a * pair.a.across * (gain_b * pair.b.across) + gain_a * pair.a.down * (gain_b * pair.b.down);
    }
    /* A shift along a steady slope looks like a change of offset, so the mean gradient tells nothing. */
    const float slope_x = lanes_sum(sum_x), slope_y = lanes_sum(sum_y);
    TileSystem system = {lanes_sum(xx) - slope_x * slope_x / tone->count,
                         lanes_sum(xy) - slope_x * slope_y / tone->count,
                         lanes_sum(yy) - slope_y * slope_y / tone->count,
                         {lanes_sum(pull_x), lanes_sum(pull_y)},
                         0};
    system.shared =
        (lanes_sum(common) - (slope_x * slope_x + slope_y * slope_y) / tone->count) / (system.xx + system.yy);
    return system;
}

KERNEL_FN void measure_tiles(const MeasureTiles *args, int column, int row) {
    const float least_count = 32, least_shared = 0.2F, ridge = 1e-3F;
    const float least_noise = 0.005F; /* resampling is never better than this, so no tile rules alone */
    const int left = TILE_MARGIN + column * BLOCK_SIDE, top = TILE_MARGIN + row * BLOCK_SIDE;
    const int corner = top * args->a.width + left;
    const TileTone tone = tile_tone(args, corner);
    Match match = no_measurement();
    if (tone.count >= least_count && tone.correlation > 0) {
        const TileSystem system = tile_system(args, corner, &tone);
        const float damping = ridge * (system.xx + system.yy);
        const float xx = system.xx + damping, xy = system.xy, yy = system.yy + damping;
        const float scale = 1 / ((xx * yy - xy * xy) * system.shared);
        const float noise = max_f(1 - tone.correlation * tone.correlation, 0) + least_noise;
        const float weight = system.shared * tone.correlation / noise;
        const Match measured = {{(float)left + 0.5F * (BLOCK_SIDE - 1), (float)top + 0.5F * (BLOCK_SIDE - 1)},
                                {scale * (yy * system.pull.x - xy * system.pull.y),
                                 scale * (xx * system.pull.y - xy * system.pull.x)},
                                weight * xx,
                                weight * xy,
                                weight * yy};
        if (system.shared > least_shared && damping > 0 && is_number(measured.shift.x + measured.shift.y))
            match = measured;
    }
    if (team_leader())
        args->matches[row * args->grid.width + column] = match;
}
KERNEL_TEAM(measure_tiles, MeasureTiles)
