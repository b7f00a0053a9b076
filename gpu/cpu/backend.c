#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gpu/clock.h"
#include "gpu/cpu/cpu.h"
#include "gpu/cpu/threads.h"

enum { HUGE_PAGE = 2 << 20 };

static Status open_cpu(GpuKernel *kernels, GpuDescription *description, Problem *problem) {
    cpu_open_linalg();
    snprintf(description->name, sizeof description->name, "%d CPU cores", cpu_count());
    description->memory_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return STATUS_OK;
}

static BackendStream *open_stream(bool urgent) {
    return calloc(1, sizeof(BackendStream));
}

static void close_stream(BackendStream *stream) {
    free(stream);
}

/* A pass over a large image in small pages takes half as long again, waiting on the TLB. */
static void *host_alloc(size_t bytes) {
    const bool large = bytes >= (size_t)2 * HUGE_PAGE;
    void *memory;
    if (posix_memalign(&memory, large ? HUGE_PAGE : GPU_ALIGNMENT, bytes) != 0)
        return NULL;
    if (large)
        madvise(memory, bytes / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

static void *alloc(BackendStream *stream, size_t bytes) {
    return host_alloc(bytes);
}

void cpu_begin_work(BackendStream *stream) {
    if (!stream->working)
        cpu_occupy(+1);
    stream->working = true;
}

static void launch(BackendStream *stream, const GpuLaunch *launches, int count) {
    cpu_begin_work(stream);
    for (const GpuLaunch *next = launches; next < launches + count; next++) {
        const GpuKernel *kernel = next->kernel;
        for (int i = 0; i < next->count; i++) {
            const Grid *grid = (const Grid *)((const char *)next->items + (size_t)i * kernel->args_bytes);
            cpu_parallel(kernel->run_parts, grid, grid->height * (kernel->parts_are_rows ? 1 : grid->width));
        }
    }
}

static void transfer(BackendStream *stream, const GpuTransfer *what) {
    memcpy(what->target, what->source, what->bytes);
}

static Status wait_for_stream(BackendStream *stream, Problem *problem) {
    if (stream->working)
        cpu_occupy(-1);
    stream->working = false;
    const Status status = stream->problem.status;
    if (status != STATUS_OK)
        *problem = stream->problem;
    stream->problem.status = STATUS_OK;
    return status;
}

static void start_timer(BackendStream *stream) {
    stream->timer_start = clock_seconds();
}

static double stop_timer(BackendStream *stream) {
    return clock_seconds() - stream->timer_start;
}

const GpuBackend gpu_cpu_backend = {
    .version = GPU_BACKEND_VERSION,
    .name = "cpu",
    .is_host = true,
    .open = open_cpu,
    .open_stream = open_stream,
    .close_stream = close_stream,
    .alloc = alloc,
    .free = free,
    .host_alloc = host_alloc,
    .host_free = free,
    .launch = launch,
    .transfer = transfer,
    .gemm = cpu_gemm,
    .eigen = cpu_eigen,
    .fft = cpu_fft,
    .wait = wait_for_stream,
    .start_timer = start_timer,
    .stop_timer = stop_timer,
};
