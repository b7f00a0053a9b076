/* Takes a stream's steps, and runs them: at once on the CPU, merged when the stream waits on CUDA. */
#include <stdlib.h>
#include <string.h>

#include "gpu/kernels/basic/memory.h"
#include "gpu/stream_state.h"

enum { ARGS_ALIGNMENT = 128, SMALLEST_ARGS_STAGING = 1 << 20 };

static const char *step_name(StepType type) {
    static const char *const names[] = {[STEP_TRANSFER] = "(transfer)",
                                        [STEP_GEMM] = "(gemm)",
                                        [STEP_EIGEN] = "(eigen)",
                                        [STEP_FFT] = "(fft)"};
    return type.kind == STEP_KERNEL ? type.kernel->name : names[type.kind];
}

static void call_library(const GpuStream *stream, StepKind kind, const void *item) {
    if (kind == STEP_TRANSFER)
        stream->backend->transfer(stream->handle, item);
    else if (kind == STEP_GEMM)
        stream->backend->gemm(stream->handle, item);
    else if (kind == STEP_EIGEN)
        stream->backend->eigen(stream->handle, item);
    else
        stream->backend->fft(stream->handle, item);
}

/* Runs one command. A kernel's items are in the device's memory, any other step's in the host's. */
static void run_alone(GpuStream *stream, StepType type, const GpuLaunch *launch) {
    if (stream->profile)
        stream->backend->start_timer(stream->handle);
    if (type.kind == STEP_KERNEL)
        stream->backend->launch(stream->handle, launch, 1);
    else
        for (int i = 0; i < launch->count; i++)
            call_library(stream, type.kind, (const char *)launch->items + (size_t)i * type.item_bytes);
    if (stream->profile)
        profile_add(stream->profile, step_name(type), stream->backend->stop_timer(stream->handle));
}

static void add_step(GpuStream *stream, StepType type, const void *item) {
    if (stream->problem.status != STATUS_OK)
        return;
    if (stream->backend->is_host)
        run_alone(stream, type, &(GpuLaunch){.kernel = type.kernel, .items = item, .count = 1});
    else if (!recording_add(&stream->recording, type, item))
        stream_out_of_memory(stream);
}

static size_t staged_bytes(const Command *command) {
    const size_t bytes =
        command->type.kind == STEP_KERNEL ? (size_t)command->count * command->type.item_bytes : 0;
    return (bytes + ARGS_ALIGNMENT - 1) / ARGS_ALIGNMENT * ARGS_ALIGNMENT;
}

/* Lays every kernel's arguments out for one transfer. Equal batches get equal addresses, which is what lets
 * the back end replay a graph with new arguments. Returns one launch a command, or NULL. */
static GpuLaunch *stage_arguments(GpuStream *stream) {
    const Recording *recording = &stream->recording;
    size_t total = 0, capacity = SMALLEST_ARGS_STAGING;
    for (int i = 0; i < recording->count; i++)
        total += staged_bytes(&recording->commands[i]);
    while (capacity < total)
        capacity *= 2;
    GpuLaunch *launches = gpu_host_scratch(stream, (size_t)recording->count * sizeof *launches);
    if (!launches || !stream_reserve(stream, &stream->args, capacity))
        return NULL;
    for (int i = 0; i < recording->count; i++) {
        const Command *command = &recording->commands[i];
        launches[i] = (GpuLaunch){command->type.kernel, command->items, command->count, command->extent};
        if (command->type.kind != STEP_KERNEL)
            continue;
        memcpy(stream->args.host + stream->args.used, command->items,
               (size_t)command->count * command->type.item_bytes);
        launches[i].items = (char *)stream->args.device.data + stream->args.used;
        stream->args.used += staged_bytes(command);
    }
    return launches;
}

static void run_commands(GpuStream *stream, const GpuLaunch *launches) {
    const Recording *recording = &stream->recording;
    for (int first = 0, last; first < recording->count; first = last) {
        last = first + 1;
        if (!launches[first].kernel || stream->profile) {
            run_alone(stream, recording->commands[first].type, &launches[first]);
            continue;
        }
        while (last < recording->count && launches[last].kernel)
            last++;
        stream->backend->launch(stream->handle, &launches[first], last - first);
    }
}

void stream_flush(GpuStream *stream) {
    if (stream->recording.count > 0 && stream->problem.status == STATUS_OK) {
        const GpuLaunch *launches = stage_arguments(stream);
        if (launches) {
            stream_send(stream, &stream->inputs);
            stream_send(stream, &stream->args);
            run_commands(stream, launches);
        } else {
            stream_out_of_memory(stream);
        }
    }
    recording_clear(&stream->recording);
}

int gpu_position(const GpuStream *stream) {
    return stream->recording.position;
}

bool gpu_each_next(GpuStream *stream, bool more, int start, int *end) {
    *end = max_i(*end, stream->recording.position);
    stream->recording.position = more ? start : *end;
    return more;
}

void gpu_run(GpuStream *stream, const GpuKernel *kernel, const void *args) {
    const Grid *grid = args;
    if (grid->width > 0 && grid->height > 0)
        add_step(stream, (StepType){STEP_KERNEL, kernel, kernel->args_bytes}, args);
}

static Grid spans_of(size_t bytes) {
    return (Grid){(int)((bytes + MEMORY_SPAN - 1) / MEMORY_SPAN), 1, 0};
}

void gpu_copy(GpuStream *stream, void *target, const void *source, size_t bytes) {
    GPU_RUN(stream, memory_copy, spans_of(bytes), target, source, bytes);
}

void gpu_zero(GpuStream *stream, void *target, size_t bytes) {
    GPU_RUN(stream, memory_copy, spans_of(bytes), target, NULL, bytes);
}

static void add_transfer(GpuStream *stream, GpuTransfer transfer) {
    if (transfer.bytes > 0)
        add_step(stream, (StepType){STEP_TRANSFER, NULL, sizeof transfer}, &transfer);
}

void gpu_upload(GpuStream *stream, void *target, const void *host, size_t bytes) {
    add_transfer(stream, (GpuTransfer){target, host, bytes});
}

void gpu_download(GpuStream *stream, void *host, const void *source, size_t bytes) {
    add_transfer(stream, (GpuTransfer){host, source, bytes});
}

void gpu_gemm(GpuStream *stream, GpuGemm gemm) {
    if (gemm.rows > 0 && gemm.columns > 0)
        add_step(stream, (StepType){STEP_GEMM, NULL, sizeof gemm}, &gemm);
}

void gpu_eigen(GpuStream *stream, GpuEigen eigen) {
    if (eigen.size > 0)
        add_step(stream, (StepType){STEP_EIGEN, NULL, sizeof eigen}, &eigen);
}

void gpu_fft(GpuStream *stream, GpuFft fft) {
    if (fft.count > 0)
        add_step(stream, (StepType){STEP_FFT, NULL, sizeof fft}, &fft);
}

void gpu_profile_start(GpuStream *stream) {
    free(stream->profile);
    stream->profile = profile_new();
}

void gpu_profile_stop(GpuStream *stream, int repeats, FILE *report) {
    if (stream->profile)
        profile_print(stream->profile, repeats, report);
    free(stream->profile);
    stream->profile = NULL;
}
