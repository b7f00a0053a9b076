#include "models/flow/estimate.h"

#include "gpu/kernels/flow/dense.h"
#include "gpu/kernels/flow/refine.h"
#include "gpu/kernels/flow/search.h"

enum { FORWARD, BACKWARD, DIRECTIONS };

/* One direction's work. Its planes have room for the finest level, and serve every level in turn. */
typedef struct {
    GpuStream *stream;
    const FlowSettings *settings;
    const Pyramid *from_pyramid, *to_pyramid;
    Level from, to;           /* the level in hand */
    MotionField field, spare; /* a step reads one, writes the other, and swaps them */
    MotionField patches[2];
    float *trust;
    Equations equations;
} Solver;

static MotionField scratch_field(GpuStream *stream, int width, int height) {
    const int pixels = width * height;
    return (MotionField){width, height, GPU_SCRATCH(stream, float, pixels),
                         GPU_SCRATCH(stream, float, pixels)};
}

static MotionField resized(MotionField field, int width, int height) {
    return (MotionField){width, height, field.u, field.v};
}

static Grid grid_of(Level level, int margin) {
    return (Grid){level.width, level.height, margin};
}

static Grid patch_grid(Level level, int stride) {
    return (Grid){divide_up(level.width, stride), divide_up(level.height, stride)};
}

static Solver make_solver(GpuStream *stream, const FlowSettings *settings, const Pyramid *from,
                          const Pyramid *to) {
    const Level finest = from->levels[from->finest];
    const Grid patches = patch_grid(finest, settings->patch_stride);
    const int pixels = finest.width * finest.height;
    Solver solver = {stream, settings, from, to};
    solver.field = scratch_field(stream, finest.width, finest.height);
    solver.spare = scratch_field(stream, finest.width, finest.height);
    solver.trust = GPU_SCRATCH(stream, float, pixels);
    for (int i = 0; i < 2; i++)
        solver.patches[i] = scratch_field(stream, patches.width, patches.height);
    for (int i = 0; i < COEFFICIENTS; i++)
        solver.equations.of[i] = GPU_SCRATCH(stream, float, pixels);
    return solver;
}

static void swap_fields(Solver *solver) {
    const MotionField written = solver->spare;
    solver->spare = resized(solver->field, written.width, written.height);
    solver->field = written;
}

/* Moves to `level`, and finds its field from that of the level above. */
static void search(Solver *solver, int level) {
    static const GpuKernel *const kernels[] = {&flow_search_4_kernel, &flow_search_8_kernel,
                                               &flow_search_12_kernel, &flow_search_16_kernel};
    const FlowSettings *settings = solver->settings;
    const Level from = solver->from = solver->from_pyramid->levels[level];
    const Level to = solver->to = solver->to_pyramid->levels[level];
    FlowSearch pass = {patch_grid(from, settings->patch_stride), from, to, settings->patch_stride,
                       .iterations = settings->iterations};
    if (level < solver->from_pyramid->count - 1)
        pass.coarser = solver->field;
    for (int i = settings->passes - 1; i >= 0; i--) {
        pass.reach = 1 << i;
        pass.previous = pass.target;
        pass.target = resized(solver->patches[i % 2], pass.grid.width, pass.grid.height);
        gpu_run(solver->stream, kernels[settings->patch_size / 4 - 1], &pass);
    }
    solver->spare = resized(solver->spare, from.width, from.height);
    GPU_RUN(solver->stream, flow_densify, grid_of(from, 0), from, to, 1.0F / (float)settings->patch_stride,
            pass.target, solver->spare);
    swap_fields(solver);
}

static void check(const Solver *solver, const Solver *opposite) {
    GPU_RUN(solver->stream, flow_check, grid_of(solver->from, 0), solver->from.colour, solver->to.colour,
            solver->field, opposite->field, solver->trust);
}

static void mend(Solver *solver) {
    const Level from = solver->from;
    const float *trust = solver->trust;
    for (int i = solver->settings->medians; i > 0; i--) {
        const int spacing = 1 << i;
        if (2 * spacing > max_i(from.width, from.height))
            continue;
        float *new_trust = solver->equations.of[i % 2]; /* idle until refinement */
        GPU_RUN(solver->stream, flow_median, grid_of(from, 0), spacing, from.colour, solver->field,
                solver->spare, trust, new_trust);
        trust = new_trust;
        swap_fields(solver);
    }
}

static int rounds_at(const FlowSettings *settings, int level) {
    const int above = level - settings->finest_level;
    return above == 0 ? settings->refinements : settings->refinements > 0 && above < settings->refined_levels;
}

static void refine(Solver *solver, int rounds) {
    const Level from = solver->from;
    for (int round = 0; round < rounds; round++) {
        float *mean = solver->spare.u, *change = solver->spare.v;
        const int offset = round % 2 * (RELAX_TILE / 2);
        const Grid tiles = {divide_up(from.width + offset, RELAX_TILE),
                            divide_up(from.height + offset, RELAX_TILE)};
        GPU_RUN(solver->stream, flow_warp, grid_of(from, 0), from.colour, solver->to.colour, solver->field,
                mean, change);
        GPU_RUN(solver->stream, flow_linearise, grid_of(from, 2), from.colour, mean, change, solver->trust,
                solver->field, solver->equations);
        GPU_RUN(solver->stream, flow_relax, tiles, offset, solver->settings->sweeps, solver->equations,
                solver->field, solver->spare);
        swap_fields(solver);
    }
}

static void enlarge(Solver *solver) {
    const Level *levels = solver->from_pyramid->levels;
    for (int level = solver->from_pyramid->finest; level > 0; level--) {
        const Level coarse = levels[level], fine = levels[level - 1];
        const MotionField larger = scratch_field(solver->stream, fine.width, fine.height);
        GPU_RUN(solver->stream, flow_enlarge, grid_of(coarse, 1), coarse.colour, fine.colour, solver->field,
                larger);
        solver->field = larger;
    }
}

/* Where scenes are compared: small enough that a sensor's noise has averaged out. */
static int probed_level(const Pyramid *pyramid) {
    const int most_pixels = 1 << 16;
    int level = pyramid->finest;
    while (level < pyramid->count - 1 &&
           pyramid->levels[level].width * pyramid->levels[level].height > most_pixels)
        level++;
    return level;
}

Flow flow_estimate(GpuStream *stream, const FlowSettings *settings, const Pyramid *a, const Pyramid *b,
                   bool both_ways, float *agreement) {
    Solver solvers[DIRECTIONS] = {make_solver(stream, settings, a, b), make_solver(stream, settings, b, a)};
    for (int level = a->count - 1; level >= a->finest; level--) {
        const bool is_last = level == a->finest;
        const int directions = is_last && !both_ways ? 1 : DIRECTIONS;
        GPU_EACH(stream, i, DIRECTIONS)
            search(&solvers[i], level);
        if (agreement && level == probed_level(a))
            GPU_RUN(stream, flow_agreement, {1, 1}, a->levels[level], b->levels[level],
                    solvers[FORWARD].field, solvers[BACKWARD].field, agreement);
        GPU_EACH(stream, i, directions)
            check(&solvers[i], &solvers[1 - i]);
        GPU_EACH(stream, i, directions) {
            mend(&solvers[i]);
            refine(&solvers[i], rounds_at(settings, level));
            if (is_last)
                enlarge(&solvers[i]);
        }
    }
    return (Flow){solvers[FORWARD].field, both_ways ? solvers[BACKWARD].field : (MotionField){0}};
}
