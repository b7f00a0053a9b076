#include "models/image/blur.h"

#include "gpu/kernels/image/blur.h"

static const float *gaussian_weights(GpuStream *stream, float sigma, int radius) {
    const size_t bytes = (size_t)(radius + 1) * sizeof(float);
    float *weights = gpu_host_scratch(stream, bytes), total = 0;
    if (!weights)
        return NULL;
    for (int i = 0; i <= radius; i++) {
        weights[i] = expf(-0.5F * (float)(i * i) / (sigma * sigma));
        total += i == 0 ? weights[i] : 2 * weights[i];
    }
    for (int i = 0; i <= radius; i++)
        weights[i] /= total;
    return gpu_input(stream, weights, bytes);
}

void plane_blur(GpuStream *stream, const float *source, int width, int height, float sigma, int radius,
                float *target) {
    const GpuKernel *kernel = &blur_axis_any_kernel;
    if (radius == SHORT_BLUR_RADIUS)
        kernel = &blur_axis_short_kernel;
    else if (radius == MEDIUM_BLUR_RADIUS)
        kernel = &blur_axis_medium_kernel;
    const float *weights = gaussian_weights(stream, sigma, radius);
    float *half_done = GPU_SCRATCH(stream, float, (size_t)width *(size_t)height);
    gpu_run(stream, kernel, &(BlurAxis){{width, height, radius}, source, weights, false, half_done});
    gpu_run(stream, kernel, &(BlurAxis){{width, height, radius}, half_done, weights, true, target});
}
