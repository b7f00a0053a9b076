/* Variational refinement. It lowers the sum over pixels of
 *
 *     trust * (BRIGHTNESS * |change of luma| + |change of luma's gradient|) + SMOOTHNESS * |gradient of flow|
 *
 * where |x| is sqrt(x^2 + epsilon^2), changes are divided by their slopes so that they count in pixels, and
 * smoothness slackens between unlike colours. One round warps the other frame by the flow, linearises the
 * energy there, and relaxes the resulting equations by red-black successive over-relaxation. */
#pragma once

#include "gpu/kernels/block.h"
#include "gpu/kernels/flow/field.h"

/* ---- Warping ---- */

typedef struct {
    Grid grid;
    const Colour *from, *to;
    MotionField field;
    float *mean, *change; /* of luma, between a pixel and its place in the other frame */
} FlowWarp;

/* Catmull-Rom between p[1] and p[2]. Bilinear sampling would blur, which biases flow toward half pixels. */
KERNEL_FN float cubic_between(const float *p, float t) {
    const float before = p[0] - p[1], next = p[2] - p[1], after = p[3] - p[1];
    return p[1] +
           0.5F * t * (next - before + t * (2 * before + 4 * next - after + t * (after - before - 3 * next)));
}

KERNEL_FN void flow_warp(const FlowWarp *args, int x, int y, bool edge) {
    const int width = args->grid.width, height = args->grid.height, pixel = y * width + x;
    const float to_x = clamp_f((float)x + args->field.u[pixel], 0, (float)(width - 1));
    const float to_y = clamp_f((float)y + args->field.v[pixel], 0, (float)(height - 1));
    const int left = (int)to_x, top = (int)to_y;
    const int columns[] = {max_i(left - 1, 0), left, min_i(left + 1, width - 1), min_i(left + 2, width - 1)};
    const int rows[] = {max_i(top - 1, 0), top, min_i(top + 1, height - 1), min_i(top + 2, height - 1)};
    float of_row[4];
    UNROLL
    for (int j = 0; j < 4; j++) {
        float taps[4];
        UNROLL
        for (int i = 0; i < 4; i++)
            taps[i] = luma_of(args->to[rows[j] * width + columns[i]]);
        of_row[j] = cubic_between(taps, to_x - (float)left);
    }
    const float here = luma_of(args->from[pixel]), there = cubic_between(of_row, to_y - (float)top);
    args->mean[pixel] = 0.5F * (here + there);
    args->change[pixel] = there - here;
}
KERNEL_MAP(flow_warp, FlowWarp)

/* ---- The equations ----
 * Each pixel's is  motion = GAIN * (sum of LINK * neighbour's motion) + REST,  with a symmetric 2 x 2 GAIN.
 */

enum { GAIN_UU, GAIN_UV, GAIN_VV, REST_U, REST_V, LINK_RIGHT, LINK_DOWN, COEFFICIENTS };

typedef struct {
    float *of[COEFFICIENTS];
} Equations;

typedef struct {
    Grid grid; /* margin 2 */
    const Colour *colour;
    const float *mean, *change, *trust;
    MotionField field;
    Equations equations;
} FlowLinearise;

static const float BRIGHTNESS = 0.1F, SMOOTHNESS = 3;
static const float DATA_EPSILON = 0.1F, SMOOTHNESS_EPSILON = 0.06F; /* pixels */
static const float SLOPE_FLOOR = 1, CURVATURE_FLOOR = 0.3F;         /* squared: the level of noise */
static const float BASE_TRUST = 0.1F;
static const float INERTIA = 0.01F; /* keeps a flat pixel's equation solvable */
static const float LINK_COLOUR_SCALE = 30, WEAKEST_LINK = 0.05F;

/* The normal equations of the data terms, for a change of motion. */
typedef struct {
    float uu, uv, vv, u, v;
} Normal;

KERNEL_FN void add_constraint(Normal *normal, float weight, float dx, float dy, float change) {
    normal->uu += weight * dx * dx;
    normal->uv += weight * dx * dy;
    normal->vv += weight * dy * dy;
    normal->u -= weight * dx * change;
    normal->v -= weight * dy * change;
}

/* plane(x + dx, y + dy) - plane(x - dx, y - dy), halved. */
KERNEL_FN float central_difference(Grid grid, const float *plane, int x, int y, int dx, int dy, bool edge) {
    return 0.5F * (plane[index_near(grid.width, grid.height, x + dx, y + dy, edge)] -
                   plane[index_near(grid.width, grid.height, x - dx, y - dy, edge)]);
}

KERNEL_FN float slope_x(Grid grid, const float *plane, int x, int y, bool edge) {
    return central_difference(grid, plane, x, y, 1, 0, edge);
}

KERNEL_FN float slope_y(Grid grid, const float *plane, int x, int y, bool edge) {
    return central_difference(grid, plane, x, y, 0, 1, edge);
}

KERNEL_FN Normal data_terms(const FlowLinearise *args, int x, int y, float weight, bool edge) {
    const Grid grid = args->grid;
    const float *mean = args->mean;
    const float dx = slope_x(grid, mean, x, y, edge), dy = slope_y(grid, mean, x, y, edge);
    const float dxx = 0.5F * (slope_x(grid, mean, x + 1, y, edge) - slope_x(grid, mean, x - 1, y, edge));
    const float dxy = 0.5F * (slope_x(grid, mean, x, y + 1, edge) - slope_x(grid, mean, x, y - 1, edge));
    const float dyy = 0.5F * (slope_y(grid, mean, x, y + 1, edge) - slope_y(grid, mean, x, y - 1, edge));
    const float change = args->change[y * grid.width + x];
    const float change_x = slope_x(grid, args->change, x, y, edge),
                change_y = slope_y(grid, args->change, x, y, edge);

    const float norm = 1 / (squared_length(dx, dy) + SLOPE_FLOOR);
    const float norm_x = 1 / (squared_length(dxx, dxy) + CURVATURE_FLOOR);
    const float norm_y = 1 / (squared_length(dxy, dyy) + CURVATURE_FLOOR);
    const float softening = DATA_EPSILON * DATA_EPSILON;
    const float brightness = weight * BRIGHTNESS / sqrtf(norm * change * change + softening);
    const float gradient =
        weight / sqrtf(norm_x * change_x * change_x + norm_y * change_y * change_y + softening);

    Normal normal = {INERTIA, 0, INERTIA, 0, 0};
    add_constraint(&normal, brightness * norm, dx, dy, change);
    add_constraint(&normal, gradient * norm_x, dxx, dxy, change_x);
    add_constraint(&normal, gradient * norm_y, dxy, dyy, change_y);
    return normal;
}

/* How strongly a pixel is tied to its neighbour; 0 where there is none. */
KERNEL_FN float link_to(const FlowLinearise *args, int x, int y, int dx, int dy, bool edge) {
    const int pixel = y * args->grid.width + x;
    const int other = index_near(args->grid.width, args->grid.height, x + dx, y + dy, edge);
    const Motion a = field_at(args->field, pixel), b = field_at(args->field, other);
    const float likeness =
        WEAKEST_LINK + falloff(colour_distance(args->colour[pixel], args->colour[other]), LINK_COLOUR_SCALE);
    const float jump = sqrtf(squared_length(a.u - b.u, a.v - b.v) + SMOOTHNESS_EPSILON * SMOOTHNESS_EPSILON);
    return edge && other == pixel ? 0 : SMOOTHNESS * likeness / jump;
}

KERNEL_FN void flow_linearise(const FlowLinearise *args, int x, int y, bool edge) {
    const int pixel = y * args->grid.width + x;
    const Motion motion = field_at(args->field, pixel);
    const bool seen =
        lies_within(args->grid.width, args->grid.height, (float)x + motion.u, (float)y + motion.v);
    const Normal normal =
        data_terms(args, x, y, min_f(BASE_TRUST + args->trust[pixel], seen ? 1.0F : 0.0F), edge);
    const float right = link_to(args, x, y, 1, 0, edge), down = link_to(args, x, y, 0, 1, edge);
    const float links = right + down + link_to(args, x, y, -1, 0, edge) + link_to(args, x, y, 0, -1, edge);

    const float a = normal.uu + links, c = normal.vv + links, inverse = 1 / (a * c - normal.uv * normal.uv);
    const float uu = c * inverse, uv = -normal.uv * inverse, vv = a * inverse;
    const float pull_u = normal.u + normal.uu * motion.u + normal.uv * motion.v;
    const float pull_v = normal.v + normal.uv * motion.u + normal.vv * motion.v;
    const float values[COEFFICIENTS] = {uu,    uv,  vv, uu * pull_u + uv * pull_v, uv * pull_u + vv * pull_v,
                                        right, down};
    UNROLL
    for (int i = 0; i < COEFFICIENTS; i++)
        args->equations.of[i][pixel] = values[i];
}
KERNEL_MAP(flow_linearise, FlowLinearise)

/* ---- Relaxation ----
 * All sweeps run on a tile in shared memory, with its rim held still, and only the middle is kept. The span
 * is odd, so counted row by row the tile's cells are red and black in turn. Each colour is stored by itself,
 * and a half sweep is one flat loop whose neighbours lie at fixed offsets in the other colour. */

enum {
    RELAX_SPAN = 41,
    RELAX_HALO = 4,
    RELAX_TILE = RELAX_SPAN - 2 * RELAX_HALO,
    RELAX_CELLS = (RELAX_SPAN * RELAX_SPAN + 1) / 2, /* of one colour */
    RELAX_THREADS = 416
};

static const float OVER_RELAXATION = 1.85F;

typedef struct {
    Grid grid;  /* tiles */
    int offset; /* moves the tiles up and left, so that successive rounds have different seams */
    int sweeps;
    Equations equations;
    MotionField source, target;
} FlowRelax;

typedef struct {
    float u[RELAX_CELLS], v[RELAX_CELLS], of[COEFFICIENTS][RELAX_CELLS];
} Chequers;

typedef struct {
    Chequers colours[2];
} RelaxTile;

/* Loads cells [first, last). Those outside the frame are tied to nothing. */
KERNEL_FN void load_cells(const FlowRelax *args, RelaxTile *tile, int left, int top, int first, int last) {
    const MotionField source = args->source;
    FOR_THREADS(n, last - first) {
        const unsigned cell = (unsigned)(first + n), column = cell % RELAX_SPAN, i = cell / 2;
        const int x = left + (int)column, y = top + (int)(cell / RELAX_SPAN), pixel = y * source.width + x;
        const bool inside = x >= 0 && x < source.width && y >= 0 && y < source.height;
        Chequers *own = &tile->colours[cell % 2];
        float u = 0, v = 0, values[COEFFICIENTS] = {0};
        if (inside) {
            u = source.u[pixel];
            v = source.v[pixel];
            UNROLL
            for (int k = 0; k < COEFFICIENTS; k++)
                values[k] = args->equations.of[k][pixel];
        }
        if (column == 0 || column == RELAX_SPAN - 1) {
            values[GAIN_UU] = values[GAIN_UV] = values[GAIN_VV] = 0;
            values[REST_U] = u;
            values[REST_V] = v;
        }
        own->u[i] = u;
        own->v[i] = v;
        UNROLL
        for (int k = 0; k < COEFFICIENTS; k++)
            own->of[k][i] = values[k];
    }
}

/* Updates the cells of one colour among [first, last). */
KERNEL_FN void relax_cells(RelaxTile *tile, int colour, int first, int last) {
    Chequers *own = &tile->colours[colour];
    const Chequers *other = &tile->colours[1 - colour];
    const int start = (first + 1 - colour) / 2, count = (last + 1 - colour) / 2 - start;
    block_sync();
    SIMD_LOOP()
    FOR_THREADS(n, count) {
        const int i = start + n, right = i + colour, left = right - 1;
        const int down = right + RELAX_SPAN / 2, up = left - RELAX_SPAN / 2;
        const float to_right = own->of[LINK_RIGHT][i], to_left = other->of[LINK_RIGHT][left];
        const float to_down = own->of[LINK_DOWN][i], to_up = other->of[LINK_DOWN][up];
        const float u = to_right * other->u[right] + to_left * other->u[left] +
                        (to_down * other->u[down] + to_up * other->u[up]);
        const float v = to_right * other->v[right] + to_left * other->v[left] +
                        (to_down * other->v[down] + to_up * other->v[up]);
        const float solved_u = own->of[GAIN_UU][i] * u + own->of[GAIN_UV][i] * v + own->of[REST_U][i];
        const float solved_v = own->of[GAIN_UV][i] * u + own->of[GAIN_VV][i] * v + own->of[REST_V][i];
        own->u[i] += OVER_RELAXATION * (solved_u - own->u[i]);
        own->v[i] += OVER_RELAXATION * (solved_v - own->v[i]);
    }
}

KERNEL_FN void store_middle(MotionField target, const RelaxTile *tile, int left, int top) {
    const int first_column = max_i(RELAX_HALO, -left), first_row = max_i(RELAX_HALO, -top);
    block_sync();
    FOR_ROWS(j, min_i(RELAX_HALO + RELAX_TILE, target.height - top) - first_row) {
        FOR_COLUMNS(i, min_i(RELAX_HALO + RELAX_TILE, target.width - left) - first_column) {
            const int column = first_column + i, row = first_row + j;
            const unsigned cell = (unsigned)(row * RELAX_SPAN + column);
            const Chequers *own = &tile->colours[cell % 2];
            const Motion motion = {own->u[cell / 2], own->v[cell / 2]};
            field_store(target, (top + row) * target.width + left + column, motion);
        }
    }
}

KERNEL_FN void flow_relax(const FlowRelax *args, RelaxTile *tile, int tile_x, int tile_y) {
    const int left = tile_x * RELAX_TILE - args->offset - RELAX_HALO;
    const int top = tile_y * RELAX_TILE - args->offset - RELAX_HALO;
    /* The rows that move: those in the frame, short of the rim. */
    const int first = RELAX_SPAN * max_i(1, -top),
              last = RELAX_SPAN * min_i(RELAX_SPAN - 1, args->source.height - top);
    load_cells(args, tile, left, top, first - RELAX_SPAN, last + RELAX_SPAN);
    for (int sweep = 0; sweep < args->sweeps; sweep++) {
        relax_cells(tile, 0, first, last);
        relax_cells(tile, 1, first, last);
    }
    store_middle(args->target, tile, left, top);
}
KERNEL_BLOCK(flow_relax, FlowRelax, RelaxTile, RELAX_THREADS)
