/* One batch on one stream. */
#pragma once

#include "models/job.h"
#include "server/codec/picture.h"

enum { MOST_BATCH_JOBS = 256 };

typedef struct {
    Job *jobs[MOST_BATCH_JOBS];
    const Picture *pictures[MOST_BATCH_JOBS];
    int count;
} Batch;

/* Brings the pictures to the device and runs the jobs, each of which ends with its own `problem`. If memory
 * runs out, it calls `make_room` and runs each job alone. */
void batch_run(GpuStream *stream, Batch *batch, void (*make_room)(GpuDevice *device));
