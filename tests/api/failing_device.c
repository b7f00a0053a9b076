/* Stands in for the CUDA module, to fail in ways that a real card cannot be made to. It runs kernels on the
 * host, and declines every JPEG file. Once the files that LIMIT_FILE and FAULT_FILE name exist, it has 12 MB,
 * and faults. */
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "gpu/backend.h"

enum { MEMORY_BYTES = 12 << 20 };

static _Atomic size_t in_use;

static bool exists(const char *variable) {
    const char *path = getenv(variable);
    return path && access(path, F_OK) == 0;
}

static Status open_device(GpuKernel *kernels, GpuDescription *description, Problem *problem) {
    /* It claims more memory than it has, as a card does that another process shares. */
    *description = (GpuDescription){"a failing device", (size_t)1 << 30, "a failing decoder"};
    return STATUS_OK;
}

static BackendStream *open_stream(bool urgent) {
    return malloc(1);
}

static void close_stream(BackendStream *stream) {
    free(stream);
}

static void *host_alloc(size_t bytes) {
    return memalign(GPU_ALIGNMENT, bytes);
}

static void *alloc(BackendStream *stream, size_t bytes) {
    if (exists("LIMIT_FILE") && in_use + bytes > MEMORY_BYTES)
        return NULL;
    void *memory = host_alloc(bytes);
    in_use += malloc_usable_size(memory);
    return memory;
}

static void free_memory(void *memory) {
    in_use -= malloc_usable_size(memory);
    free(memory);
}

static void launch(BackendStream *stream, const GpuLaunch *launches, int count) {
    for (const GpuLaunch *each = launches; each < launches + count; each++) {
        const Grid *grid = each->items;
        each->kernel->run_parts(grid, 0, grid->height * (each->kernel->parts_are_rows ? 1 : grid->width));
    }
}

static void transfer(BackendStream *stream, const GpuTransfer *what) {
    __builtin_memcpy(what->target, what->source, what->bytes);
}

/* Only the warm-up uses the libraries. */
static void skip_gemm(BackendStream *stream, const GpuGemm *gemm) {
}

static void skip_eigen(BackendStream *stream, const GpuEigen *eigen) {
}

static void skip_fft(BackendStream *stream, const GpuFft *fft) {
}

static bool decline(BackendStream *stream, const GpuJpeg *jpegs, int count) {
    return false;
}

static Status wait_for_stream(BackendStream *stream, Problem *problem) {
    if (!exists("FAULT_FILE"))
        return STATUS_OK;
    *problem = (Problem){.status = STATUS_FAULT, .code = "device_fault", .detail = "The device faulted."};
    return STATUS_FAULT;
}

const GpuBackend sightd_backend = {
    .version = GPU_BACKEND_VERSION,
    .name = "cuda",
    .is_host = true,
    .open = open_device,
    .open_stream = open_stream,
    .close_stream = close_stream,
    .alloc = alloc,
    .free = free_memory,
    .host_alloc = host_alloc,
    .host_free = free,
    .launch = launch,
    .transfer = transfer,
    .gemm = skip_gemm,
    .eigen = skip_eigen,
    .fft = skip_fft,
    .decode_jpegs = decline,
    .wait = wait_for_stream,
};
