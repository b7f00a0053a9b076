#include "models/flow/flow.h"

FlowJob flow_job(const FlowSettings *settings, Image frame, const KeptFrame *previous, KeptFrame *keep,
                 FlowReport *report) {
    const double pyramid_share = 0.05;
    const double cost = flow_cost(settings, frame.width, frame.height) * (report ? 1 : pyramid_share);
    return (FlowJob){{&FLOW_JOB, flow_nearest_preset(settings), cost}, settings, previous, keep, report};
}

static Pyramid build_frame(GpuStream *stream, const FlowJob *job, int index) {
    const Image frame = job->job.images[index];
    const int finest = job->settings->finest_level;
    KeptFrame *keep = index == job->job.image_count - 1 ? job->keep : NULL;
    if (!keep)
        return pyramid_build(stream, frame, finest, NULL);
    if (!keep->memory.data)
        keep->memory = gpu_alloc(stream, pyramid_bytes(frame.width, frame.height, finest));
    keep->pyramid = pyramid_build(stream, frame, finest, keep->memory.data);
    return keep->pyramid;
}

static void run_job(GpuStream *stream, const FlowJob *job) {
    Pyramid built[2];
    const int count = job->job.image_count;
    GPU_EACH(stream, i, count)
        built[i] = build_frame(stream, job, i);
    if (!job->report)
        return;
    const Pyramid *first = job->previous ? &job->previous->pyramid : &built[0];
    report_flow(stream, job->settings, first, &built[count - 1], job->report);
}

static Status run_flow(GpuStream *stream, Job **jobs, int count) {
    GPU_EACH(stream, i, count)
        run_job(stream, (const FlowJob *)jobs[i]);
    return gpu_wait(stream);
}

const JobKind FLOW_JOB = {"flow", run_flow};
