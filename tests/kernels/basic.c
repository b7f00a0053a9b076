/* Memory kernels and the library steps. */
#include "tests/kernels/trial.h"

KERNEL_CASE(copy_and_zero, 0) {
    const int bytes = trial_size(trial, 1, 70000),
              offset = 16 * trial_int(trial, 0, 1) + trial_int(trial, 0, 1);
    const uint8_t *source = trial_noise(trial, bytes + offset, 1, 1, DEPTH_U8).data;
    gpu_copy(trial_stream(trial), TRIAL_OUTPUT(trial, uint8_t, bytes), source + offset, (size_t)bytes);
    gpu_zero(trial_stream(trial), TRIAL_OUTPUT(trial, uint8_t, bytes), (size_t)bytes);
}

static GpuOperand random_operand(Trial *trial, int rows, int columns) {
    const bool transposed = trial_int(trial, 0, 1);
    const int stride = (transposed ? rows : columns) + trial_int(trial, 0, 3);
    const size_t floats = (size_t)stride * (size_t)(transposed ? columns : rows);
    return (GpuOperand){trial_floats(trial, floats, -1, 1), stride, transposed};
}

KERNEL_CASE(gemm, 1e-5) {
    GpuGemm gemm = {.alpha = 0.5F};
    gemm.rows = trial_size(trial, 1, 300);
    gemm.c_stride = gemm.columns = trial_size(trial, 1, 600);
    gemm.inner = trial_size(trial, 1, 100);
    gemm.a = random_operand(trial, gemm.rows, gemm.inner);
    gemm.b = random_operand(trial, gemm.inner, gemm.columns);
    gemm.c = TRIAL_OUTPUT(trial, float, (gemm.rows * gemm.columns));
    gpu_gemm(trial_stream(trial), gemm);
}

/* Eigenvectors have no fixed sign, so the comparison is of the values and of V Vt = I. */
KERNEL_CASE(eigen, 1e-4) {
    GpuStream *stream = trial_stream(trial);
    const int size = trial_size(trial, 1, 70);
    const float *data = trial_floats(trial, (size_t)size * 80, -1, 1);
    float *matrix = GPU_SCRATCH(stream, float, (size * size));
    gpu_gemm(stream, (GpuGemm){size, size, 80, 1, 0, {data, 80, false}, {data, 80, true}, matrix, size});
    gpu_eigen(stream, (GpuEigen){size, matrix, TRIAL_OUTPUT(trial, float, size)});
    float *identity = TRIAL_OUTPUT(trial, float, (size * size));
    gpu_gemm(stream,
             (GpuGemm){size, size, size, 1, 0, {matrix, size, false}, {matrix, size, true}, identity, size});
}

KERNEL_CASE(fft, 1e-5) {
    static const int sizes[][2] = {{32, 32}, {15, 9}, {64, 1}};
    const int *size = sizes[trial_int(trial, 0, LENGTH_OF(sizes) - 1)];
    const bool real = trial_int(trial, 0, 1);
    GpuFft fft = {real ? FFT_REAL_FORWARD : FFT_COMPLEX_FORWARD, size[0], size[1], trial_int(trial, 1, 7)};
    const size_t planes = (size_t)fft.count * fft_plane_floats(&fft, false);
    const size_t spectra = (size_t)fft.count * fft_plane_floats(&fft, true);
    fft.source = (float *)trial_floats(trial, planes, -1, 1);
    fft.target = GPU_SCRATCH(trial_stream(trial), float, spectra);
    gpu_fft(trial_stream(trial), fft);
    gpu_copy(trial_stream(trial), TRIAL_OUTPUT(trial, float, spectra), fft.target, spectra * sizeof(float));
    fft.kind = real ? FFT_REAL_INVERSE : FFT_COMPLEX_INVERSE;
    fft.source = fft.target;
    fft.target = TRIAL_OUTPUT(trial, float, planes);
    gpu_fft(trial_stream(trial), fft);
}
