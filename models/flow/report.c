#include "models/flow/report.h"

#include "gpu/kernels/flow/output.h"

enum { LONGEST_CELL_SIDE = 8 };

static const float LEAST_AGREEMENT = 0.03F;

static const struct {
    const GpuKernel *sampler;
    size_t bytes;
} KINDS[] = {
    [REPORT_FLOATS] = {&flow_as_floats_kernel, 2 * sizeof(float)},
    [REPORT_HALVES] = {&flow_as_halves_kernel, 2 * sizeof(uint16_t)},
    [REPORT_KITTI] = {&flow_as_kitti_kernel, 3 * sizeof(uint16_t)},
    [REPORT_COLOURS] = {&flow_as_colours_kernel, 3},
    [REPORT_OCCLUSIONS] = {&flow_as_occlusions_kernel, 1},
    [REPORT_POINTS] = {NULL, sizeof(PointMotion)},
    [REPORT_CELLS] = {NULL, sizeof(FlowCell)},
};

Grid report_grid(const FlowReport *report, int width, int height) {
    if (report->kind == REPORT_POINTS)
        return (Grid){report->point_count, 1};
    return (Grid){divide_up(width, report->step), divide_up(height, report->step)};
}

size_t report_bytes(const FlowReport *report, int width, int height) {
    const Grid grid = report_grid(report, width, height);
    return KINDS[report->kind].bytes * (size_t)grid.width * (size_t)grid.height;
}

static bool needs_both_ways(const FlowReport *report) {
    return report->kind == REPORT_OCCLUSIONS || report->kind == REPORT_POINTS;
}

bool report_is_scene_cut(const FlowReport *report) {
    return report->agreement < LEAST_AGREEMENT;
}

static const float *colour_scale(GpuStream *stream, MotionField field, FlowReport *report) {
    if (report->full_scale > 0)
        return gpu_input(stream, &report->full_scale, sizeof report->full_scale);
    const Grid grid = {divide_up(field.width, LONGEST_CELL_SIDE), divide_up(field.height, LONGEST_CELL_SIDE)};
    FlowCell *cells = GPU_SCRATCH(stream, FlowCell, grid.width * grid.height);
    float *longest = GPU_SCRATCH(stream, float, 1);
    GPU_RUN(stream, flow_cells, grid, LONGEST_CELL_SIDE, field, cells);
    GPU_RUN(stream, flow_longest, {1, 1}, cells, grid.width * grid.height, longest,
            GPU_OUTPUT(stream, &report->full_scale, 1));
    return longest;
}

void report_flow(GpuStream *stream, const FlowSettings *settings, const Pyramid *a, const Pyramid *b,
                 FlowReport *report) {
    const Flow flow = flow_estimate(stream, settings, a, b, needs_both_ways(report),
                                    GPU_OUTPUT(stream, &report->agreement, 1));
    const MotionField field = flow.forward;
    const Grid grid = report_grid(report, field.width, field.height);
    void *target = gpu_output(stream, report->target, report_bytes(report, field.width, field.height));
    if (report->kind == REPORT_POINTS) {
        const FlowPoint *points =
            gpu_input(stream, report->points, (size_t)report->point_count * sizeof *points);
        GPU_RUN(stream, flow_at_points, grid, points, field, flow.backward, target);
    } else if (report->kind == REPORT_CELLS) {
        GPU_RUN(stream, flow_cells, grid, report->step, field, target, a->levels[0], b->levels[0]);
    } else {
        const float *scale = report->kind == REPORT_COLOURS ? colour_scale(stream, field, report) : NULL;
        gpu_run(stream, KINDS[report->kind].sampler,
                &(FlowSample){grid, report->step, field, target, scale, flow.backward});
    }
}
