#include "gpu/device.h"

#include <dlfcn.h>
#include <stdatomic.h>

#include "gpu/host_pool.h"

static GpuKernel *kernels;
static GpuDevice devices[DEVICE_KINDS];

GpuKernel *gpu_kernels(void) {
    return kernels;
}

void gpu_register_kernel(GpuKernel *kernel) {
    kernel->next = kernels;
    kernels = kernel;
}

/* The program's run path makes the loader look beside it, and in ../lib/sightd. */
static Status load_cuda_module(const GpuBackend **backend, Problem *problem) {
    void *module = dlopen("libsightd-cuda.so", RTLD_NOW | RTLD_LOCAL);
    if (!module)
        return FAIL(problem, STATUS_UNAVAILABLE, "no_cuda", "the CUDA module did not load: %s", dlerror());
    *backend = dlsym(module, "sightd_backend");
    if (!*backend || (*backend)->version != GPU_BACKEND_VERSION)
        return FAIL(problem, STATUS_UNAVAILABLE, "no_cuda", "libsightd-cuda.so is from another build");
    return STATUS_OK;
}

static Status open_device(GpuDevice *device, Problem *problem) {
    const GpuBackend *backend = &gpu_cpu_backend;
    if (device->kind == DEVICE_CUDA)
        TRY(load_cuda_module(&backend, problem));
    TRY(backend->open(kernels, &device->description, problem));
    device->host_pool = host_pool_new(backend);
    if (!device->host_pool)
        return FAIL_NO_MEMORY(problem);
    device->most_bytes = device->description.memory_bytes;
    device->backend = backend;
    return STATUS_OK;
}

GpuDevice *gpu_device_open(DeviceKind kind, Problem *problem) {
    GpuDevice *device = &devices[kind];
    if (device->backend)
        return device;
    device->kind = kind;
    return open_device(device, problem) == STATUS_OK ? device : NULL;
}

/* The limit matters most on the CPU, whose system grants more than it has and kills whoever touches it. */
GpuBuffer gpu_device_alloc(GpuDevice *device, BackendStream *stream, size_t bytes) {
    if (bytes > device->most_bytes)
        return (GpuBuffer){0};
    const bool allowed = atomic_fetch_add(&device->allocated_bytes, bytes) + bytes <= device->most_bytes;
    void *data = allowed ? device->backend->alloc(stream, bytes ? bytes : 1) : NULL;
    if (data)
        return (GpuBuffer){data, bytes, device};
    device->allocated_bytes -= bytes;
    return (GpuBuffer){0};
}

void gpu_free(GpuBuffer *buffer) {
    if (!buffer->data)
        return;
    buffer->device->backend->free(buffer->data);
    buffer->device->allocated_bytes -= buffer->bytes;
    *buffer = (GpuBuffer){0};
}
