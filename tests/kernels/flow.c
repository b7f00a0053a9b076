#include "models/flow/flow.h"
#include "tests/kernels/trial.h"

static void build_pyramids(GpuStream *stream, const FlowSettings *settings, const Image frames[2],
                           Pyramid pyramids[2]) {
    GPU_EACH(stream, i, 2)
        pyramids[i] = pyramid_build(stream, frames[i], settings->finest_level, NULL);
}

static Flow flow_between(GpuStream *stream, const FlowSettings *settings, const Image frames[2],
                         bool both_ways) {
    Pyramid pyramids[2];
    build_pyramids(stream, settings, frames, pyramids);
    return flow_estimate(stream, settings, &pyramids[0], &pyramids[1], both_ways, NULL);
}

static void check_field(Trial *trial, MotionField field) {
    const size_t bytes = sizeof(float) * (size_t)field.width * (size_t)field.height;
    trial_check_device(trial, field.u, bytes, true);
    trial_check_device(trial, field.v, bytes, true);
}

static void moving_scene(Trial *trial, Image frames[2]) {
    const int width = trial_size(trial, 1, 200), height = trial_size(trial, 1, 150),
              scene = trial_int(trial, 0, 9);
    const float x = trial_float(trial, -12, 12), y = trial_float(trial, -12, 12);
    frames[0] = trial_scene(trial, scene, width, height, 3, 0, 0);
    frames[1] = trial_scene(trial, scene, width, height, 1, x, y);
}

KERNEL_CASE(flow_presets, 0) {
    Image frames[2];
    moving_scene(trial, frames);
    for (int preset = 0; preset < FLOW_PRESETS; preset++)
        check_field(trial, flow_between(trial_stream(trial), &flow_presets[preset], frames, false).forward);
}

/* Unrelated noise sends patches everywhere, far out of the frame too. */
KERNEL_CASE(flow_any_settings, 0) {
    for (int size = 4; size <= LARGEST_PATCH; size += 4) {
        FlowSettings settings = {.patch_size = size};
        settings.finest_level = trial_int(trial, 0, 4);
        settings.patch_stride = trial_int(trial, size / 4, size);
        settings.passes = trial_int(trial, 1, 3);
        settings.iterations = trial_int(trial, 0, 4);
        settings.medians = trial_int(trial, 0, 6);
        settings.refinements = trial_int(trial, 0, 2);
        settings.refined_levels = trial_int(trial, 1, 4);
        settings.sweeps = trial_int(trial, 1, 8);
        const int channels = trial_int(trial, 1, 4);
        Image frames[2] = {trial_image(trial, channels, (Depth)trial_int(trial, DEPTH_U8, DEPTH_F32))};
        frames[1] = trial_noise(trial, frames[0].width, frames[0].height, channels, DEPTH_U8);
        const Flow flow = flow_between(trial_stream(trial), &settings, frames, true);
        check_field(trial, flow.forward);
        check_field(trial, flow.backward);
    }
}

WAITING_CASE(flow_reports, 0) {
    enum { POINTS = 20 };
    GpuStream *stream = trial_stream(trial);
    Image frames[2];
    moving_scene(trial, frames);
    const int width = frames[0].width, height = frames[0].height;
    Pyramid pyramids[2];
    build_pyramids(stream, &flow_presets[FLOW_FAST], frames, pyramids);
    FlowPoint points[POINTS];
    for (int i = 0; i < POINTS; i++) {
        points[i].x = trial_float(trial, -0.5F, (float)width - 0.5F);
        points[i].y = trial_float(trial, -0.5F, (float)height - 0.5F);
    }
    for (ReportKind kind = REPORT_FLOATS; kind <= REPORT_CELLS; kind++) {
        FlowReport report = {kind, trial_size(trial, 1, 9), .points = points, .point_count = POINTS};
        report.full_scale = (float)trial_int(trial, 0, 1);
        report.target = trial_host(trial, report_bytes(&report, width, height));
        report_flow(stream, &flow_presets[FLOW_FAST], &pyramids[0], &pyramids[1], &report);
        gpu_wait(stream);
        trial_check_host(trial, report.target, report_bytes(&report, width, height), false);
        float *figures = trial_host(trial, 2 * sizeof *figures);
        figures[0] = report.agreement;
        figures[1] = report.full_scale;
        trial_check_host(trial, figures, 2 * sizeof *figures, true);
    }
}
