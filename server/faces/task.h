/* Work on the device that is never batched with any other, such as training. */
#pragma once

#include "server/http/work.h"

/* Records steps on the stream, which is waited for afterwards. `images` are the task's pictures. */
typedef void TaskFunction(GpuStream *stream, const Image *images, void *context);

/* Queues the task on request->device and waits. `cost` is as in Job. The function runs once at most, so it
 * may overwrite its input; after a failure, what it has allocated is the caller's to free. */
Status task_run(Request *request, double cost, TaskFunction *function, void *context, const Picture *pictures,
                int count);

/* A request of the same client and device, whose memory can be freed before the parent's. */
Request *subrequest_new(const Request *parent);

/* Frees it, hands a failure on to the parent, and returns `status`. */
Status subrequest_end(Request *parent, Request *child, Status status);
