/* Block matching: picks one feature in each cell of a lattice, and looks for the block around it in b. */
#pragma once

#include "gpu/kernels/block.h"
#include "gpu/kernels/register/field.h"
#include "gpu/kernels/register/match.h"

/* A feature lies within FEATURE_REACH of its cell's centre, so that two blocks share at most half their
 * pixels and each is evidence of its own. */
enum { FEATURE_REACH = 4, MOST_WINDOW = BLOCK_SIDE + 2 * MOST_REACH, MOST_SHIFTS = 2 * MOST_REACH + 1 };

/* The pixels that a grid needs around its cells. */
KERNEL_FN int lattice_margin(int reach) {
    return FEATURE_REACH + reach + 1;
}

typedef struct {
    Grid grid; /* cells */
    MaskedPlane a, b;
    int reach; /* of the search, in pixels */
    Match *matches;
} SelectFeatures;

/* The mean and covariance of a cell's gradients. */
typedef struct {
    Vec2 mean;
    float xx, xy, yy;
    int holes; /* pixels that one of the images lacks */
} Background;

KERNEL_FN Background cell_background(const float *a, const float *b, int stride) {
    Background sums = {{0, 0}, 0, 0, 0, 0};
    const float share = 1.0F / (BLOCK_SIDE * BLOCK_SIDE);
    for (int y = 0; y < BLOCK_SIDE; y++) {
        for (int x = 0; x < BLOCK_SIDE; x++) {
            const Vec2 gradient = gradient_at(a + y * stride + x, stride);
            sums.mean.x += gradient.x;
            sums.mean.y += gradient.y;
            sums.xx += gradient.x * gradient.x;
            sums.xy += gradient.x * gradient.y;
            sums.yy += gradient.y * gradient.y;
            sums.holes += !is_number(a[y * stride + x] + b[y * stride + x]);
        }
    }
    const Vec2 mean = {share * sums.mean.x, share * sums.mean.y};
    const Background background = {mean, share * sums.xx - mean.x * mean.x, share * sums.xy - mean.x * mean.y,
                                   share * sums.yy - mean.y * mean.y, sums.holes};
    return background;
}

/* The RX detector (Reed and Yu): the squared Mahalanobis distance from the background, up to a factor. Along
 * a straight edge it is small, so its peak is a corner or a spot. */
KERNEL_FN float rx_score(const Background *background, Vec2 gradient) {
    const float x = gradient.x - background->mean.x, y = gradient.y - background->mean.y;
    return (background->yy * x * x - 2 * background->xy * x * y + background->xx * y * y);
}

/* Sets each match's `at` to the centre of its block, unless the cell is flat or largely without data. */
KERNEL_FN void select_features(const SelectFeatures *args, int column, int row, bool edge) {
    const int stride = args->a.width, margin = lattice_margin(args->reach);
    const int left = margin + column * BLOCK_SIDE, top = margin + row * BLOCK_SIDE;
    const float *a = args->a.data + top * stride + left;
    const Background background = cell_background(a, args->b.data + top * stride + left, stride);
    Match match = no_measurement();
    float best = 0;
    for (int y = BLOCK_SIDE / 2 - FEATURE_REACH; y < BLOCK_SIDE / 2 + FEATURE_REACH; y++) {
        for (int x = BLOCK_SIDE / 2 - FEATURE_REACH; x < BLOCK_SIDE / 2 + FEATURE_REACH; x++) {
            const float score = rx_score(&background, gradient_at(a + y * stride + x, stride));
            if (score > best && background.holes < BLOCK_SIDE * BLOCK_SIDE / 3) {
                best = score;
                match.at.x = (float)(left + x) - 0.5F;
                match.at.y = (float)(top + y) - 0.5F;
            }
        }
    }
    args->matches[row * args->grid.width + column] = match;
}
KERNEL_MAP(select_features, SelectFeatures)

typedef struct {
    Grid grid; /* cells x 1 */
    MaskedPlane a, b;
    int reach;
    BlockCost cost;
    float lead; /* see stands_out */
    Match *matches;
} MatchBlocks;

typedef struct {
    float x[MOST_WINDOW][MOST_WINDOW], y[MOST_WINDOW][MOST_WINDOW];
    float lengths[MOST_WINDOW];
} FieldPatch;

typedef struct {
    FieldPatch block, window;
    float scores[MOST_SHIFTS * MOST_SHIFTS];
} BlockSearch;

KERNEL_FN void load_field(const float *corner, int stride, int side, FieldPatch *patch) {
    FOR_ROWS(y, side) {
        SIMD_LOOP()
        FOR_COLUMNS(x, side) {
            const Vec2 gradient = gradient_at(corner + y * stride + x, stride);
            patch->x[y][x] = gradient.x;
            patch->y[y][x] = gradient.y;
        }
    }
    FOR_THREADS(x, side)
        patch->lengths[x] = 0;
    block_sync();
    for (int y = 0; y < side; y++)
        FOR_THREADS(x, side)
            patch->lengths[x] += sqrtf(patch->x[y][x] * patch->x[y][x] + patch->y[y][x] * patch->y[y][x]);
    block_sync();
    float length = 0;
    for (int x = 0; x < side; x++)
        length += patch->lengths[x];
    FOR_ROWS(y, side) {
        FOR_COLUMNS(x, side) {
            const Vec2 gradient = {patch->x[y][x], patch->y[y][x]};
            const Vec2 field = doubled_angle(gradient, length / (float)(side * side));
            patch->x[y][x] = field.x;
            patch->y[y][x] = field.y;
        }
    }
    block_sync();
}

/* Adds up a row's worth of partial sums, as a tree. */
KERNEL_FN float row_total(float *sums) {
    UNROLL
    for (int half = BLOCK_SIDE / 2; half > 0; half /= 2) {
        UNROLL
        for (int i = 0; i < half; i++)
            sums[i] += sums[i + half];
    }
    return sums[0];
}

/* How well the block fits at one place in the window; higher is better. */
KERNEL_FN float block_score(const BlockSearch *search, int left, int top, BlockCost cost) {
    float sums[BLOCK_SIDE] = {0}, energies[BLOCK_SIDE] = {0};
    for (int y = 0; y < BLOCK_SIDE; y++) {
        SIMD_LOOP()
        for (int x = 0; x < BLOCK_SIDE; x++) {
            const float ax = search->block.x[y][x], bx = search->window.x[top + y][left + x];
            const float ay = search->block.y[y][x], by = search->window.y[top + y][left + x];
            sums[x] += cost == COST_SAD ? fabsf(ax - bx) + fabsf(ay - by) : ax * bx + ay * by;
            energies[x] += bx * bx + by * by;
        }
    }
    return cost == COST_SAD ? -row_total(sums) : row_total(sums) / sqrtf(row_total(energies) + 1);
}

/* Whether the best place leads all that do not touch it by `lead` of its own lead over the mean. On stripes
 * it does not, and a wrong transform that merely lines the stripes up would otherwise win many votes. */
KERNEL_FN bool stands_out(const float *scores, int shifts, int best, float lead) {
    const int best_x = best % shifts, best_y = best / shifts;
    float rival = -INFINITY, sum = 0;
    for (int y = 0; y < shifts; y++) {
        for (int x = 0; x < shifts; x++) {
            const bool touches = x >= best_x - 1 && x <= best_x + 1 && y >= best_y - 1 && y <= best_y + 1;
            rival = touches ? rival : max_f(rival, scores[y * shifts + x]);
            sum += scores[y * shifts + x];
        }
    }
    return scores[best] - rival > lead * (scores[best] - sum / (float)(shifts * shifts));
}

/* A best place on the window's rim is no match: the true one may lie beyond. */
KERNEL_FN void match_blocks(const MatchBlocks *args, BlockSearch *search, int cell, int row) {
    Match match = args->matches[cell];
    if (!is_number(match.at.x))
        return;
    const int reach = args->reach, shifts = 2 * reach + 1, stride = args->a.width;
    const int corner = ((int)match.at.y + 1 - BLOCK_SIDE / 2) * stride + (int)match.at.x + 1 - BLOCK_SIDE / 2;
    load_field(args->a.data + corner, stride, BLOCK_SIDE, &search->block);
    load_field(args->b.data + corner - reach * stride - reach, stride, BLOCK_SIDE + 2 * reach,
               &search->window);
    uint64_t key = UINT64_MAX;
    FOR_THREADS(i, shifts * shifts) {
        search->scores[i] = args->cost == COST_SAD ? block_score(search, i % shifts, i / shifts, COST_SAD)
                                                   : block_score(search, i % shifts, i / shifts, COST_NCC);
        key = lesser_key(key, rank_key(-search->scores[i], i));
    }
    const int best = rank_key_index(block_min_u64(key)), x = best % shifts - reach, y = best / shifts - reach;
    if (!block_leader() || x == -reach || x == reach || y == -reach || y == reach ||
        !stands_out(search->scores, shifts, best, args->lead))
        return;
    const float *score = search->scores + best;
    match.shift.x = (float)x + parabola_peak(score[-1], score[0], score[1]);
    match.shift.y = (float)y + parabola_peak(score[-shifts], score[0], score[shifts]);
    match.xx = match.yy = 1;
    args->matches[cell] = match;
}
KERNEL_BLOCK(match_blocks, MatchBlocks, BlockSearch, 96)
