/* Resampling through a homography and a lens. */
#pragma once

#include "gpu/kernels/image/sampling.h"

typedef struct {
    Grid grid;
    MaskedPlane source;
    Projection to_source;
    bool spline; /* which cubic */
    float *target;
} WarpPlane;

KERNEL_FN void warp_plane_linear(const WarpPlane *args, int x, int y, bool edge) {
    args->target[y * args->grid.width + x] =
        masked_linear(args->source, projection_apply(&args->to_source, (float)x, (float)y));
}
KERNEL_MAP(warp_plane_linear, WarpPlane)

KERNEL_FN void warp_plane_cubic(const WarpPlane *args, int x, int y, bool edge) {
    args->target[y * args->grid.width + x] =
        masked_cubic(args->source, projection_apply(&args->to_source, (float)x, (float)y), args->spline);
}
KERNEL_MAP(warp_plane_cubic, WarpPlane)

typedef struct {
    Grid grid;
    Raster source;
    Projection to_source;
    Interpolation interpolation;
    Raster target;
} WarpRaster;

KERNEL_FN void warp_raster(const WarpRaster *args, int x, int y, bool edge) {
    const Image target = args->target.image;
    const size_t pixel = (size_t)y * (size_t)target.width + (size_t)x;
    const Vec2 point = projection_apply(&args->to_source, (float)x, (float)y);
    const Taps taps = raster_taps(args->source, point, args->interpolation);
    for (int band = 0; taps.count > 0 && band < raster_bands(args->source); band++)
        sample_store(target.data, target.depth, pixel * target.channels + band,
                     taps_sample(args->source.image, &taps, band));
    raster_mark(args->target, pixel, taps.count > 0);
}
KERNEL_MAP(warp_raster, WarpRaster)
