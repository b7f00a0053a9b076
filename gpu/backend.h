/* What a back end provides. The CPU's is linked in; CUDA's is a module that exports `sightd_backend`.
 * Models do not call this table: they use stream.h, which records their work and hands it over here. */
#pragma once

#include "gpu/image.h"
#include "gpu/linalg.h"
#include "gpu/status.h"

enum { GPU_BACKEND_VERSION = 1, GPU_ALIGNMENT = 256, MOST_JPEGS_AT_ONCE = 64 };

typedef struct BackendStream BackendStream;

/* One kernel over `count` argument structs, which lie end to end in the device's memory. */
typedef struct {
    const GpuKernel *kernel;
    const void *items;
    int count;
    Grid extent; /* covers every item's grid */
} GpuLaunch;

typedef struct {
    void *target;
    const void *source;
    size_t bytes;
} GpuTransfer;

typedef struct {
    const uint8_t *file;
    size_t bytes;
    Image target; /* 8-bit grey or RGB, of the file's size */
} GpuJpeg;

typedef struct {
    char name[256];
    size_t memory_bytes;
    const char *jpeg_decoder; /* its name; NULL if the device has none */
} GpuDescription;

typedef struct {
    int version;
    const char *name;
    /* Device memory is host memory, and each call below has finished when it returns. */
    bool is_host;

    Status (*open)(GpuKernel *kernels, GpuDescription *description, Problem *problem);
    BackendStream *(*open_stream)(bool urgent);
    void (*close_stream)(BackendStream *stream);

    /* The allocators return NULL when memory is short. Kernels can address what host_alloc returns. */
    void *(*alloc)(BackendStream *stream, size_t bytes);
    void (*free)(void *memory);
    void *(*host_alloc)(size_t bytes);
    void (*host_free)(void *memory);

    /* These queue work on the stream, in order. Their failures surface in `wait`. */
    void (*launch)(BackendStream *stream, const GpuLaunch *launches, int count);
    void (*transfer)(BackendStream *stream, const GpuTransfer *transfer);
    void (*gemm)(BackendStream *stream, const GpuGemm *gemm);
    void (*eigen)(BackendStream *stream, const GpuEigen *eigen);
    void (*fft)(BackendStream *stream, const GpuFft *fft);
    Status (*wait)(BackendStream *stream, Problem *problem);

    /* Only with a jpeg_decoder. The targets have one number of channels. Returns false, and leaves the stream
     * sound, if any file is not to its liking. */
    bool (*decode_jpegs)(BackendStream *stream, const GpuJpeg *jpegs, int count);

    /* stop_timer waits, and returns the seconds that the device spent since start_timer. */
    void (*start_timer)(BackendStream *stream);
    double (*stop_timer)(BackendStream *stream);
} GpuBackend;

extern const GpuBackend gpu_cpu_backend;
