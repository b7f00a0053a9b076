/* Work that the back ends hand to BLAS, LAPACK and FFT libraries. Matrices are floats in row-major order, in
 * the device's memory. The back ends agree to rounding. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct GpuStream GpuStream;

typedef struct {
    const float *data;
    int stride;      /* floats from one stored row to the next */
    bool transposed; /* the operand is the transpose of what is stored */
} GpuOperand;

/* c = alpha a b + beta c, where a is rows x inner and b is inner x columns. With beta 0, c is not read. */
typedef struct {
    int rows, columns, inner;
    float alpha, beta;
    GpuOperand a, b;
    float *c;
    int c_stride;
} GpuGemm;

/* Replaces a symmetric size x size matrix by its eigenvectors, one a row, in order of rising eigenvalue. */
typedef struct {
    int size;
    float *matrix;
    float *values;
} GpuEigen;

typedef enum { FFT_REAL_FORWARD, FFT_REAL_INVERSE, FFT_COMPLEX_FORWARD, FFT_COMPLEX_INVERSE } FftKind;

/* `count` unnormalised transforms of packed width x height planes. Complex numbers are pairs of floats, and a
 * real plane's spectrum is (width / 2 + 1) x height. FFT_REAL_INVERSE destroys its source. The two arrays are
 * distinct and 8-byte aligned. On CUDA the first use of a size costs up to 0.2 s: keep to a few. */
typedef struct {
    FftKind kind;
    int width, height, count;
    float *source, *target;
} GpuFft;

/* Floats in one plane of the transform's input, and of its output. */
static inline size_t fft_plane_floats(const GpuFft *fft, bool output) {
    const size_t width = (size_t)fft->width, height = (size_t)fft->height;
    if (fft->kind >= FFT_COMPLEX_FORWARD)
        return 2 * width * height;
    return output == (fft->kind == FFT_REAL_FORWARD) ? 2 * (width / 2 + 1) * height : width * height;
}

void gpu_gemm(GpuStream *stream, GpuGemm gemm);
void gpu_eigen(GpuStream *stream, GpuEigen eigen);
void gpu_fft(GpuStream *stream, GpuFft fft);
