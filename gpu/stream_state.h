/* The inside of a stream, shared by stream.c (life and memory) and steps.c (recording and running). */
#pragma once

#include "gpu/arena.h"
#include "gpu/profile.h"
#include "gpu/recording.h"
#include "gpu/stream.h"

/* Pinned host memory and its twin on the device, so that many small pieces go up in one transfer. */
typedef struct {
    char *host;
    GpuBuffer device;
    size_t used, sent;
} Staging;

/* An output that reaches its place in host memory when the stream waits. */
typedef struct Delivery {
    struct Delivery *next;
    GpuTransfer transfer;
    bool from_host; /* kernels wrote it straight into pinned memory */
} Delivery;

struct GpuStream {
    GpuDevice *device;
    const GpuBackend *backend;
    BackendStream *handle;
    Problem problem;
    Arena scratch, host_scratch;
    Staging inputs, args;
    Recording recording;
    Delivery *deliveries;
    Profile *profile;
};

/* Makes the staging area hold at least `bytes`, dropping what is in it. */
bool stream_reserve(GpuStream *stream, Staging *staging, size_t bytes);

/* Sends what has been added to the staging area. */
void stream_send(GpuStream *stream, Staging *staging);

/* Hands the recorded steps to the back end. */
void stream_flush(GpuStream *stream);

void stream_out_of_memory(GpuStream *stream);
