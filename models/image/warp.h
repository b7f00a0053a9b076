/* Resampling through a homography and a lens. Nothing is filtered first, so shrink by more than half with
 * image_resize. */
#pragma once

#include "gpu/kernels/image/sampling.h"
#include "gpu/stream.h"

/* Fills `target`, of any size and depth, with the source's bands. Where there is no data it gets zeros, or
 * NaN if it holds floats. */
void raster_warp(GpuStream *stream, Raster source, Projection to_source, Interpolation interpolation,
                 Raster target);

/* The same for a plane, by any kind but the nearest, into scratch memory. Much faster; holes grow by the
 * filter's reach.
 */
MaskedPlane plane_warp(GpuStream *stream, MaskedPlane source, Projection to_source,
                       Interpolation interpolation, int width, int height);

static inline MaskedPlane scratch_masked_plane(GpuStream *stream, int width, int height) {
    return (MaskedPlane){GPU_SCRATCH(stream, float, (size_t)width *(size_t)height), width, height};
}

/* A raster with the same bands and depth as `model` that can mark no data: floats by NaN, others by alpha. */
static inline Raster raster_like(Raster model, int width, int height) {
    const bool alpha = model.image.depth != DEPTH_F32;
    return (Raster){{NULL, width, height, raster_bands(model) + alpha, model.image.depth}, alpha};
}

/* gpu_output for a raster in host memory. */
static inline Raster raster_output(GpuStream *stream, Raster host) {
    host.image.data = gpu_output(stream, host.image.data, image_bytes(host.image));
    return host;
}
