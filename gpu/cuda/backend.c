/* The device, its streams and its memory. */
#include <stdio.h>
#include <stdlib.h>

#include "gpu/cuda/module.h"

enum { STARTING_SHARE = 32 };

/* Frees go through this stream, so that any thread can free without waiting for the device. */
static cudaStream_t free_stream;

bool cuda_check(BackendStream *stream, cudaError_t result) {
    if (result == cudaSuccess)
        return true;
    if (result != cudaErrorMemoryAllocation)
        problem_set(&stream->problem, STATUS_FAULT, "device_fault", "CUDA failed: %s.",
                    cudaGetErrorString(result));
    else if (stream->problem.status == STATUS_OK)
        (void)FAIL_NO_MEMORY(&stream->problem);
    cudaGetLastError();
    return false;
}

bool cuda_check_library(BackendStream *stream, const char *library, int result, int out_of_memory) {
    if (result == out_of_memory)
        cuda_check(stream, cudaErrorMemoryAllocation);
    else if (result != 0 && stream->problem.status == STATUS_OK)
        problem_set(&stream->problem, STATUS_UNAVAILABLE, "library_failed", "%s failed with status %d.",
                    library, result);
    return result == 0;
}

/* Keeps freed memory in the driver's pool, so that allocating in steady state costs a microsecond, and gives
 * that pool a start, if the card has room. */
static cudaError_t prepare_memory(size_t card_bytes) {
    cudaMemPool_t pool;
    uint64_t keep_all = UINT64_MAX;
    cudaError_t result = cudaDeviceGetDefaultMemPool(&pool, 0);
    if (result == cudaSuccess)
        result = cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all);
    if (result == cudaSuccess)
        result = cudaStreamCreateWithFlags(&free_stream, cudaStreamNonBlocking);
    void *start;
    if (result == cudaSuccess &&
        cudaMallocAsync(&start, card_bytes / STARTING_SHARE, free_stream) == cudaSuccess)
        result = cudaFreeAsync(start, free_stream);
    cudaGetLastError();
    return result;
}

static Status open_cuda(GpuKernel *kernels, GpuDescription *description, Problem *problem) {
    struct cudaDeviceProp properties;
    cudaError_t result = cudaGetDeviceProperties(&properties, 0);
    if (result == cudaSuccess)
        result = cudaSetDeviceFlags(cudaDeviceScheduleYield);
    if (result == cudaSuccess)
        result = prepare_memory(properties.totalGlobalMem);
    if (result != cudaSuccess)
        return FAIL(problem, STATUS_UNAVAILABLE, "no_cuda", "no usable CUDA device: %s",
                    cudaGetErrorString(result));
    snprintf(description->name, sizeof description->name, "%s", properties.name);
    description->memory_bytes = properties.totalGlobalMem;
    description->jpeg_decoder = cuda_open_jpeg();
    return cuda_bind_kernels(kernels, problem);
}

static void close_stream(BackendStream *stream) {
    cuda_free_graphs(stream);
    cuda_free_fft_plans(stream);
    cuda_free_jpeg_decoder(stream);
    cuda_close_linalg(stream);
    if (stream->timer_start)
        cudaEventDestroy(stream->timer_start);
    if (stream->timer_stop)
        cudaEventDestroy(stream->timer_stop);
    if (stream->stream)
        cudaStreamDestroy(stream->stream);
    free(stream);
}

static BackendStream *open_stream(bool urgent) {
    BackendStream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return NULL;
    const int priority = urgent ? -1 : 0;
    if (cuda_check(stream, cudaStreamCreateWithPriority(&stream->stream, cudaStreamNonBlocking, priority)) &&
        cuda_check(stream, cudaEventCreate(&stream->timer_start)) &&
        cuda_check(stream, cudaEventCreate(&stream->timer_stop)) && cuda_open_linalg(stream))
        return stream;
    close_stream(stream);
    return NULL;
}

/* Running out of memory is the caller's to handle. Any other failure shows again in the next wait. */
static void *allocated(cudaError_t result, void *const *memory) {
    if (result == cudaSuccess)
        return *memory;
    cudaGetLastError();
    return NULL;
}

static void *alloc(BackendStream *stream, size_t bytes) {
    void *memory = NULL;
    return allocated(cudaMallocAsync(&memory, bytes, stream->stream), &memory);
}

static void free_memory(void *memory) {
    cudaFreeAsync(memory, free_stream);
}

static void *host_alloc(size_t bytes) {
    void *memory = NULL;
    return allocated(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped), &memory);
}

static void host_free(void *memory) {
    cudaFreeHost(memory);
}

static void transfer(BackendStream *stream, const GpuTransfer *what) {
    cuda_check(stream,
               cudaMemcpyAsync(what->target, what->source, what->bytes, cudaMemcpyDefault, stream->stream));
}

static Status wait_for_stream(BackendStream *stream, Problem *problem) {
    if (cuda_check(stream, cudaStreamSynchronize(stream->stream)) && *stream->solver_result != 0)
        problem_set(&stream->problem, STATUS_NO_ANSWER, "no_convergence",
                    "The eigenvalue solver did not converge on this data.");
    *stream->solver_result = 0;
    stream->is_decoding = false;
    const Status status = stream->problem.status;
    if (status != STATUS_OK)
        *problem = stream->problem;
    stream->problem.status = STATUS_OK;
    return status;
}

static void start_timer(BackendStream *stream) {
    cuda_check(stream, cudaEventRecord(stream->timer_start, stream->stream));
}

static double stop_timer(BackendStream *stream) {
    float milliseconds = 0;
    if (cuda_check(stream, cudaEventRecord(stream->timer_stop, stream->stream)) &&
        cuda_check(stream, cudaEventSynchronize(stream->timer_stop)))
        cuda_check(stream, cudaEventElapsedTime(&milliseconds, stream->timer_start, stream->timer_stop));
    return 1e-3 * milliseconds;
}

__attribute__((visibility("default"))) const GpuBackend sightd_backend = {
    .version = GPU_BACKEND_VERSION,
    .name = "cuda",
    .open = open_cuda,
    .open_stream = open_stream,
    .close_stream = close_stream,
    .alloc = alloc,
    .free = free_memory,
    .host_alloc = host_alloc,
    .host_free = host_free,
    .launch = cuda_launch,
    .transfer = transfer,
    .gemm = cuda_gemm,
    .eigen = cuda_eigen,
    .fft = cuda_fft,
    .decode_jpegs = cuda_decode_jpegs,
    .wait = wait_for_stream,
    .start_timer = start_timer,
    .stop_timer = stop_timer,
};
