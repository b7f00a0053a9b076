/* A line of jobs and the workers that serve it. queue.h describes the scheme. */
#pragma once

#include <glib.h>

#include "server/queue/batch.h"

typedef struct {
    GMutex lock;
    GQueue waiting; /* of tickets; empty whenever a worker is idle */
    GQueue idle;    /* of workers, the most recently used first */
    double most_batch_cost;
    void (*make_room)(GpuDevice *device);
} Lane;

/* The lane takes the stream over. */
void lane_add_worker(Lane *lane, GpuStream *stream);

/* Closes the streams of a lane that has no jobs. */
void lane_close(Lane *lane);

void lane_run(Lane *lane, Job *job, const Picture *pictures, int client_socket);
size_t lane_depth(Lane *lane);

/* Frees the scratch memory of idle workers: all of them, or those unused since the last call. */
void lane_trim(Lane *lane, bool all);
