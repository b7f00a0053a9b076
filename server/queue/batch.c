#include "server/queue/batch.h"

#include "server/base/lifecycle.h"
#include "server/base/limits.h"
#include "server/base/metrics.h"
#include "server/queue/load.h"

/* A job that asks for more than the device has is refused for good. */
static Problem shortage(const GpuStream *stream, int jobs) {
    const size_t demand = gpu_scratch_demand(stream), limit = gpu_stream_device(stream)->most_bytes;
    Problem problem;
    if (jobs == 1 && demand > limit)
        problem_set(
            &problem, STATUS_TOO_LARGE, "job_too_large",
            "This job needs at least %zu MB, and the device has %zu (--device-memory-mb). Send a smaller "
            "image.",
            demand / MEGABYTE, limit / MEGABYTE);
    else
        problem_set(
            &problem, STATUS_NO_MEMORY, "out_of_memory",
            "This job does not fit in the device's %zu MB (--device-memory-mb) beside what is in use. "
            "Retry, or send a smaller image.",
            limit / MEGABYTE);
    return problem;
}

/* Returns the stream's status, which every job that has no problem of its own shares. */
static Status run_jobs(GpuStream *stream, Job **jobs, const Picture **pictures, int count) {
    Job *loaded[MOST_BATCH_JOBS];
    const int loaded_count = load_pictures(stream, jobs, pictures, count, loaded);
    if (loaded_count == 0 || jobs[0]->kind->run(stream, loaded, loaded_count) != STATUS_OK)
        gpu_wait(stream);
    const bool short_of_memory = gpu_problem(stream)->status == STATUS_NO_MEMORY;
    const Problem problem = short_of_memory ? shortage(stream, count) : *gpu_problem(stream);
    for (int i = 0; problem.status != STATUS_OK && i < count; i++)
        if (jobs[i]->problem.status == STATUS_OK)
            jobs[i]->problem = problem;
    if (problem.status == STATUS_FAULT)
        lifecycle_fail(&problem);
    gpu_reset(stream);
    if (short_of_memory)
        gpu_trim(stream);
    return problem.status;
}

void batch_run(GpuStream *stream, Batch *batch, void (*make_room)(GpuDevice *device)) {
    if (batch->count == 0)
        return;
    GpuDevice *device = gpu_stream_device(stream);
    metrics_batch(batch->jobs[0]->kind->name, device->backend->name, batch->count);
    if (run_jobs(stream, batch->jobs, batch->pictures, batch->count) != STATUS_NO_MEMORY)
        return;
    make_room(device);
    for (int i = 0; i < batch->count; i++)
        run_jobs(stream, &batch->jobs[i], &batch->pictures[i], 1);
}
