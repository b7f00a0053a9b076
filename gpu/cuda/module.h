/* The parts of the CUDA back end. */
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include "gpu/backend.h"

struct BackendStream {
    cudaStream_t stream;
    cudaEvent_t timer_start, timer_stop;
    Problem problem;
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    int *solver_result; /* pinned, so that the device writes it and `wait` reads it */
    struct GraphCache *graphs;
    struct FftPlans *fft_plans;
    struct JpegDecoder *jpeg;
    bool is_decoding; /* since the last wait */
};

/* Records the stream's first failure. Each returns whether the call succeeded. */
bool cuda_check(BackendStream *stream, cudaError_t result);
bool cuda_check_library(BackendStream *stream, const char *library, int result, int out_of_memory);

/* Gives each of the program's kernels its driver from this module. */
Status cuda_bind_kernels(GpuKernel *kernels, Problem *problem);

/* Launches one by one. */
void cuda_launch_each(BackendStream *stream, const GpuLaunch *launches, int count);

/* Launches as a graph, if the same launches have been seen before. */
void cuda_launch(BackendStream *stream, const GpuLaunch *launches, int count);
void cuda_free_graphs(BackendStream *stream);

bool cuda_open_linalg(BackendStream *stream);
void cuda_close_linalg(BackendStream *stream);
void cuda_gemm(BackendStream *stream, const GpuGemm *gemm);
void cuda_eigen(BackendStream *stream, const GpuEigen *eigen);

void cuda_fft(BackendStream *stream, const GpuFft *fft);
void cuda_free_fft_plans(BackendStream *stream);

/* Returns the decoder's name, or NULL if there is none. */
const char *cuda_open_jpeg(void);
bool cuda_decode_jpegs(BackendStream *stream, const GpuJpeg *jpegs, int count);
void cuda_free_jpeg_decoder(BackendStream *stream);
