/* The steps that a stream has been given since it last waited, merged into as few commands as their order
 * allows. A step joins the first command of its kind at or after `position`, or else starts a new one at the
 * end; either way it lands after the step before it. GPU_EACH winds `position` back for each job. */
#pragma once

#include "gpu/kernel.h"

typedef enum { STEP_KERNEL, STEP_TRANSFER, STEP_GEMM, STEP_EIGEN, STEP_FFT } StepKind;

typedef struct {
    StepKind kind;
    const GpuKernel *kernel; /* for STEP_KERNEL */
    size_t item_bytes;
} StepType;

typedef struct {
    StepType type;
    char *items;
    size_t capacity;
    int count;
    Grid extent;
} Command;

typedef struct {
    Command *commands;
    int count, capacity;
    int position;
} Recording;

/* Copies `item`. Returns false when memory is short. */
bool recording_add(Recording *recording, StepType type, const void *item);

/* Forgets the commands, and keeps their memory for the next ones. */
void recording_clear(Recording *recording);

void recording_free(Recording *recording);
