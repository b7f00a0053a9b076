/* Runs jobs in batches, on the CPU or on CUDA.
 *
 * A device has two lanes, so that long jobs do not hold up short ones, and each lane has a few workers:
 * streams, with no thread of their own. A caller who finds one idle runs its job at once. Otherwise it waits
 * in line; when a worker comes free, the first in line runs a batch of its own job and all that are
 * compatible with it. So an idle server adds neither delay nor a change of thread, and batches grow only
 * under load.
 */
#pragma once

#include "models/job.h"
#include "server/codec/picture.h"

/* `choice` is auto, cpu or cuda. Sets up the pools too, and returns when the devices are warm. */
Status queue_start(const char *choice, Problem *problem);
void queue_stop(void);

GpuDevice *queue_default_device(void);

/* NULL if the server is not using one of that kind. */
GpuDevice *queue_device(DeviceKind kind);

/* Waits for the job, whose images are its `image_count` pictures, and returns the status of job->problem. The
 * job is dropped if `client_socket`, which may be -1, closes while it waits. */
Status queue_run(GpuDevice *device, Job *job, const Picture *pictures, int client_socket);

/* Jobs that are waiting. */
size_t queue_depth(const GpuDevice *device);

/* Gives back the memory of workers that have been idle since the last call. */
void queue_trim(void);

/* Pins host memory ahead of the first load. It takes a moment, so call it once the server is ready. */
void queue_reserve(void);
