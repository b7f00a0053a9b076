/* cuBLAS and cuSOLVER. Both are column-major, and a row-major matrix is its own transpose to them. */
#include "gpu/cuda/module.h"

static bool check_blas(BackendStream *stream, cublasStatus_t result) {
    return cuda_check_library(stream, "cuBLAS", (int)result, CUBLAS_STATUS_ALLOC_FAILED);
}

static bool check_solver(BackendStream *stream, cusolverStatus_t result) {
    return cuda_check_library(stream, "cuSOLVER", (int)result, CUSOLVER_STATUS_ALLOC_FAILED);
}

bool cuda_open_linalg(BackendStream *stream) {
    if (!cuda_check(stream, cudaHostAlloc((void **)&stream->solver_result, sizeof(int), cudaHostAllocMapped)))
        return false;
    *stream->solver_result = 0;
    return check_blas(stream, cublasCreate(&stream->blas)) &&
           check_blas(stream, cublasSetStream(stream->blas, stream->stream));
}

void cuda_close_linalg(BackendStream *stream) {
    if (stream->solver)
        cusolverDnDestroy(stream->solver);
    if (stream->blas)
        cublasDestroy(stream->blas);
    cudaFreeHost(stream->solver_result);
}

static cublasOperation_t operation(GpuOperand operand) {
    return operand.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

/* Computes the transpose of c as the product of the transposes of b and a. */
void cuda_gemm(BackendStream *stream, const GpuGemm *gemm) {
    if (stream->problem.status != STATUS_OK)
        return;
    check_blas(stream, cublasSgemm(stream->blas, operation(gemm->b), operation(gemm->a), gemm->columns,
                                   gemm->rows, gemm->inner, &gemm->alpha, gemm->b.data, gemm->b.stride,
                                   gemm->a.data, gemm->a.stride, &gemm->beta, gemm->c, gemm->c_stride));
}

/* Only the streams that train need a solver, so it is made on first use. */
static bool open_solver(BackendStream *stream) {
    return stream->solver || (check_solver(stream, cusolverDnCreate(&stream->solver)) &&
                              check_solver(stream, cusolverDnSetStream(stream->solver, stream->stream)));
}

void cuda_eigen(BackendStream *stream, const GpuEigen *eigen) {
    const cusolverEigMode_t mode = CUSOLVER_EIG_MODE_VECTOR;
    const cublasFillMode_t half = CUBLAS_FILL_MODE_LOWER;
    int floats;
    float *work;
    if (stream->problem.status != STATUS_OK || !open_solver(stream) ||
        !check_solver(stream,
                      cusolverDnSsyevd_bufferSize(stream->solver, mode, half, eigen->size, eigen->matrix,
                                                  eigen->size, eigen->values, &floats)) ||
        !cuda_check(stream,
                    cudaMallocAsync((void **)&work, ((size_t)floats + 1) * sizeof *work, stream->stream)))
        return;
    int *result = (int *)(work + floats);
    if (check_solver(stream, cusolverDnSsyevd(stream->solver, mode, half, eigen->size, eigen->matrix,
                                              eigen->size, eigen->values, work, floats, result)))
        cuda_check(stream, cudaMemcpyAsync(stream->solver_result, result, sizeof *result,
                                           cudaMemcpyDeviceToHost, stream->stream));
    cuda_check(stream, cudaFreeAsync(work, stream->stream));
}
