/* A unit of work for the queue. Each model embeds a Job at the start of its own struct, beside its options
 * and the places for its results. */
#pragma once

#include "gpu/stream.h"

typedef struct Job Job;

typedef struct {
    const char *name; /* a label in metrics */

    /* Runs a batch and waits for it. One bad job records its `problem` and the others go on. The result is
     * the stream's status: if the batch ran out of memory each job is run again alone, so allocate before
     * changing any state that outlives the batch. */
    Status (*run)(GpuStream *stream, Job **jobs, int count);

    /* Optional: pays one-off costs, such as FFT plans, before a CUDA worker reports ready. */
    void (*warm_up)(GpuStream *stream);
} JobKind;

struct Job {
    const JobKind *kind;
    const void *group; /* jobs share a batch only if kind and group are equal */
    double cost;       /* rough seconds on one CPU core: sizes batches, and keeps long jobs from short ones */
    Image *images;     /* in device memory, until the batch ends; the worker fills these in */
    int image_count;
    Problem problem;
};
