#include "models/flow/summary.h"

#include <string.h>

enum { MOST_CELLS_ACROSS = 128, MOST_CELLS = MOST_CELLS_ACROSS * MOST_CELLS_ACROSS, SMALLEST_SIDE = 8 };
enum { SEEDS_ACROSS = 4, SCORED_CELLS = 512, REFITS = 4, FEWEST_MOVER_CELLS = 3, MOST_CELLS_A_PROOF = 50 };

/* On a plain wall the field follows the sensor's noise. Such cells prove no mover, and count little for the
 * camera. */
static const float PROBED_PIXELS = 2, PLAIN_WEIGHT = 0.2F;

/* Motion as an affine function of position: at `centre`, and its change for a pixel in x and in y. */
typedef struct {
    double x, y;
    double at[2], per_x[2], per_y[2];
} Camera;

int summary_cell_side(int width, int height) {
    return max_i(SMALLEST_SIDE, divide_up(max_i(width, height), MOST_CELLS_ACROSS));
}

static Rect cell_grid(CellField field) {
    return (Rect){0, 0, divide_up(field.width, field.side), divide_up(field.height, field.side)};
}

static Rect cell_pixels(CellField field, int column, int row) {
    return rect_intersect((Rect){column * field.side, row * field.side, field.side, field.side},
                          (Rect){0, 0, field.width, field.height});
}

static double cell_centre(int index, int side, int length) {
    return 0.5 * (index * side + min_i((index + 1) * side, length) - 1);
}

static Motion camera_motion(const Camera *camera, double x, double y) {
    x -= camera->x;
    y -= camera->y;
    return (Motion){(float)(camera->at[0] + camera->per_x[0] * x + camera->per_y[0] * y),
                    (float)(camera->at[1] + camera->per_x[1] * x + camera->per_y[1] * y)};
}

/* A cell's motion less the camera's. */
static Motion own_motion(CellField field, const Camera *camera, int column, int row) {
    const Motion seen = field.cells[row * cell_grid(field).width + column].mean;
    const Motion expected = camera_motion(camera, cell_centre(column, field.side, field.width),
                                          cell_centre(row, field.side, field.height));
    return (Motion){seen.u - expected.u, seen.v - expected.v};
}

static float squared_miss(CellField field, const Camera *camera, int column, int row) {
    const Motion own = own_motion(field, camera, column, row);
    return squared_length(own.u, own.v);
}

/* Whether the images would differ clearly more if the cell's motion were changed that way. */
static bool resists(const FlowCell *cell, Motion change) {
    const Firmness firmness = cell->firmness;
    const float u = change.u, v = change.v;
    const float cost = firmness.xx * u * u + 2 * firmness.xy * u * v + firmness.yy * v * v;
    return cost > firmness.residual * max_f(squared_length(u, v) / (PROBED_PIXELS * PROBED_PIXELS), 1);
}

static float weight_of(CellField field, int column, int row) {
    const FlowCell *cell = &field.cells[row * cell_grid(field).width + column];
    return resists(cell, (Motion){PROBED_PIXELS, 0}) || resists(cell, (Motion){0, PROBED_PIXELS})
               ? 1
               : PLAIN_WEIGHT;
}

/* Least squares over the cells of `region` that miss `guess` by at most `tolerance`. */
static Camera fit_camera(CellField field, Rect region, const Camera *guess, float tolerance) {
    double n = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0, sum[2] = {0}, by_x[2] = {0}, by_y[2] = {0};
    for (int row = region.y; row < region.y + region.height; row++) {
        for (int column = region.x; column < region.x + region.width; column++) {
            if (squared_miss(field, guess, column, row) > tolerance * tolerance)
                continue;
            const double px = cell_centre(column, field.side, field.width),
                         py = cell_centre(row, field.side, field.height);
            const Motion seen = field.cells[row * cell_grid(field).width + column].mean;
            const double weight = weight_of(field, column, row), wx = weight * px, wy = weight * py;
            n += weight, x += wx, y += wy, xx += wx * px, xy += wx * py, yy += wy * py;
            sum[0] += weight * seen.u, by_x[0] += wx * seen.u, by_y[0] += wy * seen.u;
            sum[1] += weight * seen.v, by_x[1] += wx * seen.v, by_y[1] += wy * seen.v;
        }
    }
    if (n == 0)
        return *guess;
    Camera camera = {x / n, y / n};
    const double ridge = 1; /* cells in one line give no slope across it */
    const double a = xx - x * camera.x + ridge, b = xy - x * camera.y, c = yy - y * camera.y + ridge;
    for (int i = 0; i < 2; i++) {
        const double along_x = by_x[i] - camera.x * sum[i], along_y = by_y[i] - camera.y * sum[i];
        camera.at[i] = sum[i] / n;
        camera.per_x[i] = (c * along_x - b * along_y) / (a * c - b * b);
        camera.per_y[i] = (a * along_y - b * along_x) / (a * c - b * b);
    }
    return camera;
}

/* The sum of squared misses, each capped at the threshold's, over a sample of the cells. */
static float camera_cost(CellField field, const Camera *camera, float threshold) {
    const Rect grid = cell_grid(field);
    const int spacing = (int)ceil(sqrt((double)grid.width * grid.height / SCORED_CELLS));
    float cost = 0;
    for (int row = 0; row < grid.height; row += spacing)
        for (int column = 0; column < grid.width; column += spacing)
            cost += weight_of(field, column, row) *
                    min_f(squared_miss(field, camera, column, row), threshold * threshold);
    return cost;
}

/* Each part of the frame proposes its own fit. The one that explains most is refitted to all that agrees. */
static Camera find_camera(CellField field, float threshold) {
    const Rect grid = cell_grid(field);
    const int width = divide_up(grid.width, SEEDS_ACROSS), height = divide_up(grid.height, SEEDS_ACROSS);
    Camera best = {0};
    float least = INFINITY;
    for (int top = 0; top < grid.height; top += height) {
        for (int left = 0; left < grid.width; left += width) {
            const Rect part = rect_intersect((Rect){left, top, width, height}, grid);
            const Camera rough = fit_camera(field, part, &best, INFINITY);
            const Camera seed = fit_camera(field, part, &rough, threshold);
            const float cost = camera_cost(field, &seed, threshold);
            if (cost < least)
                best = seed, least = cost;
        }
    }
    for (int i = 1; i <= REFITS; i++)
        best = fit_camera(field, grid, &best, i < REFITS ? threshold : threshold / 2);
    return best;
}

/* Takes cell `first` and all moving cells that are joined to it out of `moving`. `proof` gets the area of
 * those whose motion cannot be the camera's. */
static Mover take_mover(CellField field, const Camera *camera, bool *moving, int first, int *proof) {
    const Rect grid = cell_grid(field);
    uint16_t waiting[MOST_CELLS];
    int count = 0;
    waiting[count++] = (uint16_t)first;
    moving[first] = false;
    Mover mover = {cell_pixels(field, first % grid.width, first / grid.width)};
    Blend blend = {0};
    while (count > 0) {
        const int cell = waiting[--count], column = cell % grid.width, row = cell / grid.width;
        const Rect pixels = cell_pixels(field, column, row),
                   near = rect_intersect((Rect){column - 1, row - 1, 3, 3}, grid);
        mover.box = rect_union(mover.box, pixels);
        mover.area += pixels.width * pixels.height;
        const Motion own = own_motion(field, camera, column, row);
        *proof += resists(&field.cells[cell], own) ? pixels.width * pixels.height : 0;
        blend_add(&blend, own, (float)(pixels.width * pixels.height));
        for (int i = 0; i < near.width * near.height; i++) {
            const int other = (near.y + i / near.width) * grid.width + near.x + i % near.width;
            if (moving[other])
                waiting[count++] = (uint16_t)other;
            moving[other] = false;
        }
    }
    mover.motion = blend_mean(blend, 1);
    return mover;
}

static void keep_if_among_largest(FlowSummary *summary, Mover mover) {
    int place = summary->mover_count;
    while (place > 0 && summary->movers[place - 1].area < mover.area)
        place--;
    if (place == MOST_MOVERS)
        return;
    summary->mover_count = min_i(summary->mover_count + 1, MOST_MOVERS);
    memmove(&summary->movers[place + 1], &summary->movers[place],
            (size_t)(summary->mover_count - 1 - place) * sizeof mover);
    summary->movers[place] = mover;
}

static void find_movers(CellField field, const Camera *camera, float threshold, FlowSummary *summary) {
    const Rect grid = cell_grid(field);
    const int count = grid.width * grid.height;
    bool moving[MOST_CELLS] = {0};
    for (int i = 0; i < count; i++)
        moving[i] = squared_miss(field, camera, i % grid.width, i / grid.width) > threshold * threshold;
    int moving_area = 0;
    for (int i = 0; i < count; i++) {
        if (!moving[i])
            continue;
        int proof = 0;
        const Mover mover = take_mover(field, camera, moving, i, &proof);
        moving_area += mover.area;
        if (proof >= max_i(FEWEST_MOVER_CELLS * field.side * field.side, mover.area / MOST_CELLS_A_PROOF))
            keep_if_among_largest(summary, mover);
    }
    summary->camera_share = 1 - (float)moving_area / (float)(field.width * field.height);
}

void flow_summarise(CellField field, float threshold, FlowSummary *summary) {
    *summary = (FlowSummary){0};
    const Rect grid = cell_grid(field);
    double total = 0;
    for (int i = 0; i < grid.width * grid.height; i++) {
        total += field.cells[i].total_length;
        summary->largest = max_f(field.cells[i].longest, summary->largest);
    }
    summary->mean = (float)(total / field.width / field.height);
    const Camera camera = find_camera(field, threshold);
    for (int i = 0; i < 2; i++) {
        summary->camera[i][0] = camera.per_x[i] + (i == 0);
        summary->camera[i][1] = camera.per_y[i] + (i == 1);
        summary->camera[i][2] = camera.at[i] - camera.per_x[i] * camera.x - camera.per_y[i] * camera.y;
    }
    summary->camera_shift = camera_motion(&camera, 0.5 * (field.width - 1), 0.5 * (field.height - 1));
    find_movers(field, &camera, threshold, summary);
}
