#include "server/queue/batch.h"

#include "server/base/lifecycle.h"
#include "server/base/limits.h"
#include "server/base/metrics.h"
#include "server/queue/load.h"

/* Returns the stream's status, which every job that has no problem of its own shares. */
static Status run_jobs(GpuStream *stream, Job **jobs, const Picture **pictures, int count) {
    Job *loaded[MOST_BATCH_JOBS];
    const int loaded_count = load_pictures(stream, jobs, pictures, count, loaded);
    if (loaded_count == 0 || jobs[0]->kind->run(stream, loaded, loaded_count) != STATUS_OK)
        gpu_wait(stream);
    const Problem *problem = gpu_problem(stream);
    const Status status = problem->status;
    for (int i = 0; status != STATUS_OK && i < count; i++)
        if (jobs[i]->problem.status == STATUS_OK)
            jobs[i]->problem = *problem;
    if (status == STATUS_FAULT)
        lifecycle_fail(problem);
    gpu_reset(stream);
    return status;
}

static void run_alone(GpuStream *stream, Job *job, const Picture *pictures) {
    if (run_jobs(stream, &job, &pictures, 1) != STATUS_NO_MEMORY)
        return;
    gpu_trim(stream);
    problem_set(&job->problem, STATUS_NO_MEMORY, "out_of_memory",
                "This job does not fit in the device's %zu MB (--device-memory-mb) beside those in progress. "
                "Retry, or send a smaller image.",
                gpu_stream_device(stream)->most_bytes / MEGABYTE);
}

void batch_run(GpuStream *stream, Batch *batch, void (*make_room)(GpuDevice *device)) {
    if (batch->count == 0)
        return;
    GpuDevice *device = gpu_stream_device(stream);
    metrics_batch(batch->jobs[0]->kind->name, device->backend->name, batch->count);
    if (run_jobs(stream, batch->jobs, batch->pictures, batch->count) != STATUS_NO_MEMORY)
        return;
    gpu_trim(stream);
    make_room(device);
    for (int i = 0; i < batch->count; i++)
        run_alone(stream, batch->jobs[i], batch->pictures[i]);
}
