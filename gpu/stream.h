/* How models run work on a device. A stream belongs to one thread at a time.
 *
 * Write the steps for one job in order, and wrap independent jobs in GPU_EACH:
 *
 *     GPU_EACH(stream, i, count) {
 *         float *blurred = GPU_SCRATCH(stream, float, width[i] * height[i]);
 *         GPU_RUN(stream, blur, .grid = {width[i], height[i], 2}, .source = image[i], .target = blurred);
 *         GPU_RUN(stream, peak, .grid = {1, 1}, .source = blurred, .target = GPU_OUTPUT(stream, &peak[i],
 * 1));
 *     }
 *     TRY(gpu_wait(stream));
 *
 * On CUDA the steps are recorded, and like steps of different jobs merge: this is two launches for any count,
 * and a long run of launches is replayed as a graph. On the CPU each step runs at once, so a job's data stays
 * in cache. Results are defined only after gpu_wait.
 *
 * The first failure sticks: allocations then return NULL, steps are skipped, and gpu_wait reports it. So
 * device pointers need no checks, as long as the host does not follow them.
 */
#pragma once

#include <stdio.h>

#include "gpu/device.h"
#include "gpu/image.h"

typedef struct {
    bool background;    /* yields the device to other streams */
    bool exact_scratch; /* slow: lets memory checkers see overruns */
} GpuStreamOptions;

/* Returns NULL when memory is short. */
GpuStream *gpu_stream_open(GpuDevice *device, GpuStreamOptions options);
void gpu_stream_close(GpuStream *stream);
GpuDevice *gpu_stream_device(const GpuStream *stream);

/* Waits for all steps so far and delivers their outputs. */
Status gpu_wait(GpuStream *stream);

/* The failure that has stuck, if any. */
const Problem *gpu_problem(const GpuStream *stream);

/* Ends a batch, after gpu_wait: takes back scratch memory and inputs, and forgets any failure. */
void gpu_reset(GpuStream *stream);

/* Gives an idle stream's scratch memory back to the system. */
void gpu_trim(GpuStream *stream);

/* ---- Memory ---- */

/* Uninitialised device memory, aligned to GPU_ALIGNMENT, until the batch ends. */
void *gpu_scratch(GpuStream *stream, size_t bytes);
#define GPU_SCRATCH(stream, Type, count) ((Type *)gpu_scratch(stream, sizeof(Type) * (size_t)(count)))

static inline Image gpu_scratch_image(GpuStream *stream, int width, int height, int channels, Depth depth) {
    Image image = {NULL, width, height, channels, depth};
    image.data = gpu_scratch(stream, image_bytes(image));
    return image;
}

/* The most scratch that the batch has asked for at once, whether or not it got it. */
size_t gpu_scratch_demand(const GpuStream *stream);

/* For a job of many rounds: after a gpu_wait, rewinding takes back the device scratch (large inputs too) that
 * was handed out since the mark. */
typedef struct {
    const struct ArenaChunk *chunk;
    size_t used, handed_out;
} ScratchMark;

ScratchMark gpu_scratch_mark(const GpuStream *stream);
void gpu_scratch_rewind(GpuStream *stream, ScratchMark mark);

/* Scratch in host memory, for a model's own bookkeeping. Check this one for NULL. */
void *gpu_host_scratch(GpuStream *stream, size_t bytes);

/* Uninitialised device memory, until gpu_free. */
GpuBuffer gpu_alloc(GpuStream *stream, size_t bytes);

/* Makes host bytes readable by kernels until the batch ends. The CPU reads them in place, so they must stay
 * valid and unchanged for as long as steps use them. */
const void *gpu_input(GpuStream *stream, const void *host, size_t bytes);

/* Starts the steps so far, and the device's JPEG decoder on fresh scratch memory. Wait before adding more
 * steps. Returns false if it declines any of the files. */
bool gpu_decode_jpegs(GpuStream *stream, const GpuJpeg *jpegs, int count);

/* Returns device memory for kernels to fill completely, and not to read, which reaches `host` by the next
 * gpu_wait. The CPU writes `host` in place. */
void *gpu_output(GpuStream *stream, void *host, size_t bytes);
#define GPU_OUTPUT(stream, host, count) \
    ((__typeof__(&*(host)))gpu_output(stream, host, sizeof *(host) * (size_t)(count)))

/* ---- Steps ---- */

/* Runs a kernel. The remaining arguments initialise its argument struct. An empty grid does nothing. */
#define GPU_RUN(stream, name, ...) gpu_run(stream, &name##_kernel, &(const name##_args){__VA_ARGS__})
void gpu_run(GpuStream *stream, const GpuKernel *kernel, const void *args);

/* Copies within the device, and clears. Both are kernels, so they merge like any other. */
void gpu_copy(GpuStream *stream, void *target, const void *source, size_t bytes);
void gpu_zero(GpuStream *stream, void *target, size_t bytes);

/* Copies to and from the device. The host memory must stay valid until gpu_wait. */
void gpu_upload(GpuStream *stream, void *target, const void *host, size_t bytes);
void gpu_download(GpuStream *stream, void *host, const void *source, size_t bytes);

/* A loop whose iterations do not depend on each other. It may nest. Leave it only by finishing or `continue`,
 * and do not wait inside it. */
#define GPU_EACH(stream, i, count) \
    for (int i = 0, i##_start = gpu_position(stream), i##_end = i##_start; \
         gpu_each_next(stream, i < (count), i##_start, &i##_end); i++)

int gpu_position(const GpuStream *stream);
bool gpu_each_next(GpuStream *stream, bool more, int start, int *end);

/* ---- Profiling ---- */

/* From now on, runs and times each launch by itself. */
void gpu_profile_start(GpuStream *stream);

/* Prints the time of each kernel divided by `repeats`, largest first, and stops profiling. */
void gpu_profile_stop(GpuStream *stream, int repeats, FILE *report);
