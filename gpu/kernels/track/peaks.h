/* The best places for a target in the area that a probe searched. */
#pragma once

#include "gpu/kernels/block.h"
#include "gpu/kernels/track/view.h"

enum { PEAKS = 4, SUMS_SIDE = MAP_SIDE + 1 };

typedef struct {
    float x, y;     /* in cells from the centre */
    float response; /* the filter's */
    float contrast; /* the colour's likelihood there, less that around it; at most 1 */
    float score;    /* not over 0 if there is no such peak */
} Peak;

typedef struct {
    Grid grid;
    const CellColour *colours;
    const float *response; /* NULL for colour alone. Element (x, y) is for the cell `lag` further each way. */
    int lag;
    float response_gain, colour_gain, surround_share;
    int reach_x, reach_y; /* cells from a target's middle cell to its outermost */
    float pull;           /* a score is divided by 1 + pull x its squared distance from the centre */
    Peak *peaks;          /* best first */
} PeakSearch;

typedef struct {
    int sums[SUMS_SIDE * SUMS_SIDE]; /* of the likelihoods above and to the left */
    float contrasts[MAP_CELLS], scores[MAP_CELLS], standing[MAP_CELLS];
} PeakShared;

KERNEL_FN void integrate_likelihoods(const CellColour *colours, int *sums) {
    FOR_THREADS(y, SUMS_SIDE) {
        int sum = sums[y * SUMS_SIDE] = 0;
        for (int x = 0; x < MAP_SIDE; x++)
            sums[y * SUMS_SIDE + x + 1] = sum += y > 0 ? (int)colours[(y - 1) * MAP_SIDE + x].likelihood : 0;
    }
    block_sync();
    FOR_THREADS(x, SUMS_SIDE) {
        for (int y = 1, sum = 0; y < SUMS_SIDE; y++)
            sums[y * SUMS_SIDE + x] = sum += sums[y * SUMS_SIDE + x];
    }
    block_sync();
}

KERNEL_FN int box_total(const int *sums, int x, int y, int reach_x, int reach_y) {
    const int left = max_i(x - reach_x, 0), right = min_i(x + reach_x + 1, MAP_SIDE);
    const int top = max_i(y - reach_y, 0) * SUMS_SIDE, bottom = min_i(y + reach_y + 1, MAP_SIDE) * SUMS_SIDE;
    return sums[bottom + right] - sums[bottom + left] - sums[top + right] + sums[top + left];
}

KERNEL_FN float response_at(const PeakSearch *args, int x, int y) {
    return args->response
               ? args->response_gain * args->response[(y + MAP_SIDE - args->lag) % MAP_SIDE * MAP_SIDE +
                                                      (x + MAP_SIDE - args->lag) % MAP_SIDE]
               : 0;
}

KERNEL_FN void score_cells(const PeakSearch *args, PeakShared *shared) {
    const int outer_x = args->reach_x + 1 + args->reach_x / 2,
              outer_y = args->reach_y + 1 + args->reach_y / 2;
    const int area = (2 * args->reach_x + 1) * (2 * args->reach_y + 1),
              ring = (2 * outer_x + 1) * (2 * outer_y + 1) - area;
    const float inner_gain = 1 / (float)(FULL_WEIGHT * area), ring_gain = 1 / (float)(FULL_WEIGHT * ring);
    FOR_THREADS(cell, MAP_CELLS) {
        const int x = cell % MAP_SIDE, y = cell / MAP_SIDE, dx = x - MAP_CENTRE, dy = y - MAP_CENTRE;
        const int inner = box_total(shared->sums, x, y, args->reach_x, args->reach_y);
        const float inside = inner_gain * (float)inner,
                    around = ring_gain * (float)(box_total(shared->sums, x, y, outer_x, outer_y) - inner);
        shared->contrasts[cell] = inside - around;
        shared->scores[cell] =
            (response_at(args, x, y) + args->colour_gain * (inside - args->surround_share * around)) /
            (1 + args->pull * (float)(dx * dx + dy * dy));
    }
    block_sync();
}

/* Leaves standing the scores that no neighbour exceeds. */
KERNEL_FN void keep_summits(PeakShared *shared) {
    SIMD_LOOP()
    FOR_THREADS(cell, MAP_CELLS) {
        const int inner = clamp_i(cell, MAP_SIDE + 1, MAP_CELLS - MAP_SIDE - 2), x = cell % MAP_SIDE;
        const float *score = shared->scores + inner;
        float most = 0;
        UNROLL
        for (int n = 0; n < 9; n++)
            most = max_f(most, score[(n / 3 - 1) * MAP_SIDE + n % 3 - 1]);
        shared->standing[cell] = inner == cell && x > 0 && x < MAP_SIDE - 1 && *score == most ? most : 0;
    }
    block_sync();
}

/* A filter's peak is sharp, so it alone places a target between cells. */
KERNEL_FN Peak peak_at(const PeakSearch *args, const PeakShared *shared, int cell) {
    const int x = cell % MAP_SIDE, y = cell / MAP_SIDE;
    float heights[5];
    UNROLL
    for (int n = 0; n < 5; n++) {
        const int dx = (n == 2) - (n == 1), dy = (n == 4) - (n == 3);
        heights[n] =
            args->response ? response_at(args, x + dx, y + dy) : shared->scores[cell + dy * MAP_SIDE + dx];
    }
    const float dx = vertex_of(heights[1], heights[0], heights[2]),
                dy = vertex_of(heights[3], heights[0], heights[4]);
    const float top = heights[0] + 0.25F * (dx * (heights[2] - heights[1]) + dy * (heights[4] - heights[3]));
    const Peak peak = {(float)(x - MAP_CENTRE) + dx, (float)(y - MAP_CENTRE) + dy, args->response ? top : 0,
                       shared->contrasts[cell], shared->scores[cell]};
    return peak;
}

KERNEL_FN void peak_search(const PeakSearch *args, PeakShared *shared, int cell_x, int cell_y) {
    integrate_likelihoods(args->colours, shared->sums);
    score_cells(args, shared);
    keep_summits(shared);
    for (int rank = 0; rank < PEAKS; rank++) {
        uint64_t best = UINT64_MAX;
        FOR_THREADS(cell, MAP_CELLS)
            best = lesser_key(best, rank_key(-shared->standing[cell], cell));
        best = block_min_u64(best);
        const int cell = rank_key_index(best), x = cell % MAP_SIDE, y = cell / MAP_SIDE;
        const Peak none = {0, 0, 0, 0, 0};
        if (block_leader())
            args->peaks[rank] = rank_key_cost(best) < 0 ? peak_at(args, shared, cell) : none;
        const int width = 2 * args->reach_x + 1;
        FOR_THREADS(i, width * (2 * args->reach_y + 1)) {
            const int near_x = x - args->reach_x + i % width, near_y = y - args->reach_y + i / width;
            if (near_x >= 0 && near_x < MAP_SIDE && near_y >= 0 && near_y < MAP_SIDE)
                shared->standing[near_y * MAP_SIDE + near_x] = 0;
        }
        block_sync();
    }
}
KERNEL_BLOCK(peak_search, PeakSearch, PeakShared, 512)
