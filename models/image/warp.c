#include "models/image/warp.h"

#include "gpu/kernels/image/warp.h"

void raster_warp(GpuStream *stream, Raster source, Projection to_source, Interpolation interpolation,
                 Raster target) {
    GPU_RUN(stream, warp_raster, {target.image.width, target.image.height}, source, to_source, interpolation,
            target);
}

MaskedPlane plane_warp(GpuStream *stream, MaskedPlane source, Projection to_source,
                       Interpolation interpolation, int width, int height) {
    const MaskedPlane target = scratch_masked_plane(stream, width, height);
    gpu_run(
        stream, interpolation >= INTERPOLATE_CUBIC ? &warp_plane_cubic_kernel : &warp_plane_linear_kernel,
        &(WarpPlane){{width, height}, source, to_source, interpolation == INTERPOLATE_SPLINE, target.data});
    return target;
}
