/* A stream's life, its memory, and the ways in and out of the device. */
#include <stdlib.h>
#include <string.h>

#include "gpu/stream_state.h"

/* Up to this size, a copy by the host costs less than asking the device for a transfer. */
enum { SMALL_TRANSFER = 32 << 10, INPUT_STAGING_BYTES = 4 << 20, PINNED_SCRATCH_BYTES = 4 << 20 };

#ifdef __SANITIZE_ADDRESS__
enum { ALWAYS_EXACT = true };
#else
enum { ALWAYS_EXACT = false };
#endif

static void free_staging(const GpuStream *stream, Staging *staging) {
    if (staging->host)
        stream->backend->host_free(staging->host);
    gpu_free(&staging->device);
    *staging = (Staging){0};
}

bool stream_reserve(GpuStream *stream, Staging *staging, size_t bytes) {
    staging->used = staging->sent = 0;
    if (bytes <= staging->device.bytes)
        return true;
    free_staging(stream, staging);
    staging->host = stream->backend->host_alloc(bytes);
    if (staging->host)
        staging->device = gpu_device_alloc(stream->device, stream->handle, bytes);
    return staging->device.data != NULL;
}

void stream_send(GpuStream *stream, Staging *staging) {
    if (staging->used == staging->sent)
        return;
    const GpuTransfer transfer = {(char *)staging->device.data + staging->sent, staging->host + staging->sent,
                                  staging->used - staging->sent};
    stream->backend->transfer(stream->handle, &transfer);
    staging->sent = staging->used;
}

void stream_out_of_memory(GpuStream *stream) {
    if (stream->problem.status == STATUS_OK)
        (void)FAIL_NO_MEMORY(&stream->problem);
}

GpuStream *gpu_stream_open(GpuDevice *device, GpuStreamOptions options) {
    GpuStream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return NULL;
    stream->device = device;
    stream->backend = device->backend;
    stream->handle = device->backend->open_stream(!options.background);
    stream->scratch = (Arena){device, stream->handle, .exact = options.exact_scratch || ALWAYS_EXACT};
    stream->host_scratch =
        (Arena){device, stream->handle, .on_host = true,
                .next_bytes = device->backend->is_host ? 0 : PINNED_SCRATCH_BYTES, .exact = ALWAYS_EXACT};
    const bool stages_inputs = !device->backend->is_host && !options.exact_scratch;
    if (!stream->handle || (stages_inputs && !stream_reserve(stream, &stream->inputs, INPUT_STAGING_BYTES))) {
        gpu_stream_close(stream);
        return NULL;
    }
    return stream;
}

void gpu_stream_close(GpuStream *stream) {
    if (!stream)
        return;
    arena_release(&stream->scratch);
    arena_release(&stream->host_scratch);
    free_staging(stream, &stream->inputs);
    free_staging(stream, &stream->args);
    recording_free(&stream->recording);
    if (stream->handle)
        stream->backend->close_stream(stream->handle);
    free(stream->profile);
    free(stream);
}

GpuDevice *gpu_stream_device(const GpuStream *stream) {
    return stream->device;
}

const Problem *gpu_problem(const GpuStream *stream) {
    return &stream->problem;
}

Status gpu_wait(GpuStream *stream) {
    for (const Delivery *delivery = stream->deliveries; delivery; delivery = delivery->next)
        if (!delivery->from_host)
            gpu_download(stream, delivery->transfer.target, delivery->transfer.source,
                         delivery->transfer.bytes);
    stream_flush(stream);
    stream->backend->wait(stream->handle, &stream->problem);
    for (const Delivery *delivery = stream->deliveries; delivery; delivery = delivery->next)
        if (delivery->from_host && stream->problem.status == STATUS_OK)
            memcpy(delivery->transfer.target, delivery->transfer.source, delivery->transfer.bytes);
    stream->deliveries = NULL;
    return stream->problem.status;
}

void gpu_reset(GpuStream *stream) {
    arena_reset(&stream->scratch);
    arena_reset(&stream->host_scratch);
    stream->inputs.used = stream->inputs.sent = 0;
    stream->problem.status = STATUS_OK;
}

void gpu_trim(GpuStream *stream) {
    arena_release(&stream->scratch);
    /* Pinned scratch is small, and freeing it waits for the whole device. */
    if (stream->backend->is_host)
        arena_release(&stream->host_scratch);
}

static void *take_scratch(GpuStream *stream, Arena *arena, size_t bytes) {
    void *memory = stream->problem.status == STATUS_OK ? arena_alloc(arena, bytes) : NULL;
    if (!memory) {
        arena_count(arena, bytes);
        stream_out_of_memory(stream);
    }
    return memory;
}

size_t gpu_scratch_demand(const GpuStream *stream) {
    return stream->scratch.peak;
}

void *gpu_scratch(GpuStream *stream, size_t bytes) {
    return take_scratch(stream, &stream->scratch, bytes);
}

ScratchMark gpu_scratch_mark(const GpuStream *stream) {
    return (ScratchMark){stream->scratch.chunks, stream->scratch.used, stream->scratch.handed_out};
}

void gpu_scratch_rewind(GpuStream *stream, ScratchMark mark) {
    arena_rewind(&stream->scratch, mark.chunk, mark.used);
    stream->scratch.handed_out = mark.handed_out;
}

void *gpu_host_scratch(GpuStream *stream, size_t bytes) {
    return take_scratch(stream, &stream->host_scratch, bytes);
}

GpuBuffer gpu_alloc(GpuStream *stream, size_t bytes) {
    GpuBuffer buffer = {0};
    if (stream->problem.status == STATUS_OK)
        buffer = gpu_device_alloc(stream->device, stream->handle, bytes);
    if (!buffer.data)
        stream_out_of_memory(stream);
    return buffer;
}

const void *gpu_input(GpuStream *stream, const void *host, size_t bytes) {
    if (stream->backend->is_host)
        return host;
    Staging *staging = &stream->inputs;
    const size_t offset = (staging->used + GPU_ALIGNMENT - 1) / GPU_ALIGNMENT * GPU_ALIGNMENT;
    if (bytes > 0 && bytes <= SMALL_TRANSFER && offset + bytes <= staging->device.bytes) {
        memcpy(staging->host + offset, host, bytes);
        staging->used = offset + bytes;
        return (char *)staging->device.data + offset;
    }
    /* Nothing recorded can touch fresh scratch, so the transfer starts now and overlaps the recording. */
    void *target = gpu_scratch(stream, bytes);
    if (target && bytes > 0)
        stream->backend->transfer(stream->handle, &(GpuTransfer){target, host, bytes});
    return target;
}

bool gpu_decode_jpegs(GpuStream *stream, const GpuJpeg *jpegs, int count) {
    stream_flush(stream);
    return stream->problem.status != STATUS_OK || stream->backend->decode_jpegs(stream->handle, jpegs, count);
}

void *gpu_output(GpuStream *stream, void *host, size_t bytes) {
    if (stream->backend->is_host)
        return host;
    const bool small = bytes <= SMALL_TRANSFER;
    Delivery *delivery = gpu_host_scratch(stream, sizeof *delivery);
    void *source = small ? gpu_host_scratch(stream, bytes) : gpu_scratch(stream, bytes);
    if (!delivery || !source)
        return NULL;
    *delivery = (Delivery){stream->deliveries, {host, source, bytes}, small};
    stream->deliveries = delivery;
    return source;
}
