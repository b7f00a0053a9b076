#include "server/queue/batch.h"

#include "server/base/lifecycle.h"
#include "server/base/metrics.h"

static void load_pictures(GpuStream *stream, Job *job, const Picture *pictures) {
    job->images = gpu_host_scratch(stream, (size_t)job->image_count * sizeof(Image));
    for (int i = 0; job->images && i < job->image_count; i++) {
        job->images[i] = pictures[i].image;
        job->images[i].data =
            (void *)gpu_input(stream, pictures[i].image.data, image_bytes(pictures[i].image));
    }
}

/* Returns the stream's status, which every job that has no problem of its own shares. */
static Status run_jobs(GpuStream *stream, Job **jobs, const Picture **pictures, int count) {
    for (int i = 0; i < count; i++) {
        jobs[i]->problem.status = STATUS_OK;
        load_pictures(stream, jobs[i], pictures[i]);
    }
    if (gpu_problem(stream)->status != STATUS_OK || jobs[0]->kind->run(stream, jobs, count) != STATUS_OK)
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
        run_jobs(stream, &batch->jobs[i], &batch->pictures[i], 1);
}
