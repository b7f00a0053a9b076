#include "server/faces/task.h"

typedef struct {
    Job job;
    TaskFunction *function;
    void *context;
    bool started;
} Task;

static Status run(GpuStream *stream, Job **jobs, int count) {
    Task *task = (Task *)jobs[0];
    if (task->started) /* the first try ran out of memory; room has been made for the client's retry */
        return FAIL_NO_MEMORY(&task->job.problem);
    task->started = true;
    task->function(stream, task->job.images, task->context);
    return gpu_wait(stream);
}

static const JobKind TASK_JOB = {"face-train", run};

Status task_run(Request *request, double cost, TaskFunction *function, void *context, const Picture *pictures,
                int count) {
    Task task = {{&TASK_JOB, &task, cost}, function, context};
    return work_run(request, &task.job, pictures, count);
}

Request *subrequest_new(const Request *parent) {
    Request *child = request_new();
    child->device = parent->device;
    child->socket = parent->socket;
    child->pool.share.arrival = parent->pool.share.arrival;
    return child;
}

Status subrequest_end(Request *parent, Request *child, Status status) {
    if (status != STATUS_OK)
        parent->problem = child->problem;
    request_free(child);
    return status;
}
