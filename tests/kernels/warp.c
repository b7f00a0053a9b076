#include "models/image/warp.h"
#include "models/image/blur.h"
#include "tests/kernels/trial.h"

static Projection random_projection(Trial *trial, Image source) {
    static const float identity[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    static const float spread[9] = {0.5F, 0.5F, 20, 0.5F, 0.5F, 20, 0.01F, 0.01F, 0};
    Projection projection = {.lens = {0, {(float)source.width / 2, (float)source.height / 2}, 100}};
    for (int i = 0; i < 9; i++)
        projection.homography.m[i] = identity[i] + spread[i] * trial_float(trial, -1, 1);
    projection.lens.k = 0.2F * (float)trial_int(trial, -1, 1);
    return projection;
}

KERNEL_CASE(warp_plane, 0) {
    const Image source = trial_image(trial, 1, DEPTH_F32);
    for (Interpolation kind = INTERPOLATE_LINEAR; kind <= INTERPOLATE_SPLINE; kind++) {
        const int width = trial_size(trial, 1, 90), height = trial_size(trial, 1, 90);
        const MaskedPlane warped =
            plane_warp(trial_stream(trial), (MaskedPlane){source.data, source.width, source.height},
                       random_projection(trial, source), kind, width, height);
        trial_check_device(trial, warped.data, sizeof(float) * width * height, true);
    }
}

KERNEL_CASE(warp_raster, 0) {
    for (Depth depth = DEPTH_U8; depth <= DEPTH_F32; depth++) {
        for (Interpolation kind = INTERPOLATE_NEAREST; kind <= INTERPOLATE_SPLINE; kind++) {
            const bool alpha = trial_int(trial, 0, 1);
            const Raster source = {trial_image(trial, trial_int(trial, 1, 5) + alpha, depth), alpha};
            const int width = trial_size(trial, 1, 60), height = trial_size(trial, 1, 60);
            Raster target = raster_like(source, width, height);
            target.image.data = trial_output(trial, image_bytes(target.image), depth == DEPTH_F32);
            raster_warp(trial_stream(trial), source, random_projection(trial, source.image), kind, target);
        }
    }
}

KERNEL_CASE(plane_blur, 0) {
    const Image source = trial_image(trial, 1, DEPTH_F32);
    for (int radius = 0; radius <= 9; radius += 3)
        plane_blur(trial_stream(trial), source.data, source.width, source.height, 1.5F, radius,
                   TRIAL_OUTPUT(trial, float, image_pixels(source)));
}
