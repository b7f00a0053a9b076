/* The operators that BLAS and the FFT libraries do. */
#include "gpu/kernels/ops/spectrum.h"
#include "models/ops/fuse.h"
#include "models/ops/scans.h"

static Status plan_product(Step *step, Problem *problem) {
    const Image a = step->source, b = step->second;
    if (b.channels != 1 || b.height != a.width)
        return REFUSE_STEP(problem, step, "needs a b of one channel and %d rows, but b has %d and %d.",
                           a.width, b.channels, b.height);
    step->target.width = b.width;
    step->seconds = 4e-11 * (double)image_pixels(a) * b.width;
    return step_plan_floats(step, problem);
}

/* BLAS may read what it writes, which a chain's target does not allow. */
static void run_product(GpuStream *stream, const Step *step) {
    const Image a = image_as_floats(stream, step->source), b = image_as_floats(stream, step->second);
    float *product = gpu_scratch(stream, image_bytes(step->target));
    gpu_gemm(
        stream,
        (GpuGemm){a.height, b.width, a.width, 1, 0, {a.data, a.width}, {b.data, b.width}, product, b.width});
    gpu_copy(stream, step->target.data, product, image_bytes(step->target));
}

static Status plan_forward(Step *step, Problem *problem) {
    if (step->source.channels > 2)
        return REFUSE_STEP(problem, step,
                           "needs 1 channel (real) or 2 (complex), but gets %d. Put gray before it.",
                           step->source.channels);
    step->target.channels = 2;
    step->has_alpha = false;
    return step_plan_floats(step, problem);
}

static Status plan_inverse(Step *step, Problem *problem) {
    if (step->source.channels != 2)
        return REFUSE_STEP(problem, step, "needs 2 channels (complex), but gets %d.", step->source.channels);
    step->target.channels = 1 + step_integer(step, 0);
    step->has_alpha = false;
    return step_plan_floats(step, problem);
}

/* Transforms each row, and returns the result transposed. A band of rows at a time stays in the cache between
 * the two. The last band may overlap the one before. */
static Image transform_rows(GpuStream *stream, Image image, FftKind kind, float *target) {
    const int width = kind == FFT_REAL_FORWARD ? image.width / 2 + 1 : image.width;
    const Image band = gpu_scratch_image(stream, width, min_i(image.height, TRANSPOSED_BAND), 2, DEPTH_F32);
    target = target ? target : GPU_SCRATCH(stream, float, 2 * (size_t)width * (size_t)image.height);
    for (int next = 0; image.data && target && next < image.height; next += band.height) {
        const ptrdiff_t top = min_i(next, image.height - band.height);
        float *rows = (float *)image.data + top * image.width * image.channels;
        gpu_fft(stream, (GpuFft){kind, image.width, 1, band.height, rows, band.data});
        band_transpose(stream, band, image.height, target + 2 * top);
    }
    return (Image){target, image.height, width, 2, DEPTH_F32};
}

/* The result is in scratch memory, or on the CPU in `room` if that is given. */
static const float *transform(GpuStream *stream, Image image, FftKind kind, float *room) {
    /* An estimated FFTW plan walks down columns, which is slow once the image outgrows the cache. */
    if (gpu_stream_device(stream)->kind == DEVICE_CPU) {
        const Image half_done = transform_rows(stream, image_as_floats(stream, image), kind, NULL);
        return transform_rows(stream, half_done, kind == FFT_REAL_FORWARD ? FFT_COMPLEX_FORWARD : kind, room)
            .data;
    }
    GpuFft fft = {kind, image.width, image.height, 1, image_as_floats(stream, image).data};
    fft.target = GPU_SCRATCH(stream, float, fft_plane_floats(&fft, true));
    gpu_fft(stream, fft);
    return fft.target;
}

static void run_forward(GpuStream *stream, const Step *step) {
    const Image source = step->source;
    if (source.channels == 1) {
        GPU_RUN(stream, spectrum_complete, {source.width, source.height},
                transform(stream, source, FFT_REAL_FORWARD, NULL), step->target.data);
        return;
    }
    const float *spectrum = transform(stream, source, FFT_COMPLEX_FORWARD, step->target.data);
    if (spectrum != step->target.data)
        gpu_copy(stream, step->target.data, spectrum, image_bytes(step->target));
}

static void run_inverse(GpuStream *stream, const Step *step) {
    const Image target = step->target;
    const Spectrum args = {{target.width * target.channels, target.height},
                           transform(stream, step->source, FFT_COMPLEX_INVERSE, NULL),
                           target.data,
                           1 / (float)image_pixels(target)};
    gpu_run(stream, target.channels == 1 ? &spectrum_real_part_kernel : &spectrum_scale_kernel, &args);
}

const Operator ALGEBRA_OPERATORS[] = {
    {"matmul", "The matrix product with the second image, as floats.", "matmul", TAKES_PLANE, YIELDS_ARRAY,
     .nanoseconds = 1, .scratch_bytes = 8, .inexact = true, .needs_second = true, .plan = plan_product,
     .run = run_product},
    {"dft", "The Fourier transform of a real or complex image, unscaled: two channels of floats.", "dft",
     .yields = YIELDS_ARRAY, .nanoseconds = 12, .scratch_bytes = 20, .inexact = true, .plan = plan_forward,
     .run = run_forward},
    {"idft", "The inverse of dft.", "idft", .yields = YIELDS_ARRAY, .nanoseconds = 12, .scratch_bytes = 20,
     .inexact = true, .plan = plan_inverse, .run = run_inverse,
     .arguments = {{"result", ARGUMENT_CHOICE, 0, 0, 0, "One channel or two.", CHOICES("real", "complex")}}},
    {0}};
