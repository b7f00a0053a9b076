/* A processor that runs kernels, with its memory: the CPU or one CUDA card. Safe to use from any thread. */
#pragma once

#include "gpu/backend.h"

typedef enum { DEVICE_CPU, DEVICE_CUDA, DEVICE_KINDS } DeviceKind;

typedef struct {
    DeviceKind kind;
    const GpuBackend *backend;
    GpuDescription description;
    size_t most_bytes; /* that may be allocated: at first, all that it has */
    _Atomic size_t allocated_bytes;
    struct HostPool *host_pool;
} GpuDevice;

/* Device memory that outlives a batch. All zeros is an empty buffer. */
typedef struct {
    void *data;
    size_t bytes;
    GpuDevice *device;
} GpuBuffer;

/* Returns the process's device of that kind, or NULL with the reason. Call before starting threads. */
GpuDevice *gpu_device_open(DeviceKind kind, Problem *problem);

/* Returns an empty buffer when memory is short. Models call gpu_alloc instead. */
GpuBuffer gpu_device_alloc(GpuDevice *device, BackendStream *stream, size_t bytes);

/* Frees and empties a buffer. All work that uses it must have been waited for. */
void gpu_free(GpuBuffer *buffer);

/* Every kernel in the program, linked through `next`. */
GpuKernel *gpu_kernels(void);
void gpu_register_kernel(GpuKernel *kernel);
