/* What the runner sees of a trial. */
#pragma once

#include <glib.h>

#include "tests/kernels/trial.h"

typedef struct {
    const void *device; /* NULL if `host` is filled already */
    void *host;
    size_t bytes;
    bool floats;
} TrialOutput;

struct Trial {
    GpuStream *stream;
    GRand *random;
    int poison;
    GPtrArray *host_memory;
    GArray *outputs;
};

Trial trial_begin(GpuStream *stream, int seed, int poison);

/* Asks for the outputs, which arrive with the next gpu_wait. */
void trial_collect(Trial *trial);

void trial_end(Trial *trial);
