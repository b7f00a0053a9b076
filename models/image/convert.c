#include "models/image/convert.h"

#include "gpu/kernels/image/grey.h"
#include "gpu/kernels/image/levels.h"
#include "gpu/kernels/image/rgb.h"

const Levels *image_levels(GpuStream *stream, Image source) {
    if (source.depth == DEPTH_U8)
        return NULL;
    Levels *levels = GPU_SCRATCH(stream, Levels, 1);
    const float across = (float)source.width / LEVELS_SIDE, down = (float)source.height / LEVELS_SIDE;
    GPU_RUN(stream, measure_levels, {1, 1}, source, across / 2, down / 2, across, down,
            source.depth == DEPTH_U16 ? UINT16_MAX : 1, levels);
    return levels;
}

Image image_as_bytes(GpuStream *stream, Image source) {
    const Levels *levels = image_levels(stream, source);
    if (source.depth == DEPTH_U8)
        return source;
    const Image bytes = gpu_scratch_image(stream, source.width, source.height, source.channels, DEPTH_U8);
    GPU_RUN(stream, apply_levels, {source.width * source.channels, source.height}, source, levels,
            bytes.data);
    return bytes;
}

void image_to_grey(GpuStream *stream, Image source, float gain, float *target) {
    const GpuKernel *kernel = &grey_from_any_kernel;
    if (source.depth == DEPTH_U8 && source.channels == 1)
        kernel = &grey_from_grey8_kernel;
    else if (source.depth == DEPTH_U8 && source.channels == 3)
        kernel = &grey_from_rgb8_kernel;
    gpu_run(stream, kernel, &(ToGrey){{source.width, source.height, 0}, source, gain, target});
}

Image image_as_rgb8(GpuStream *stream, Image source) {
    if (source.depth == DEPTH_U8 && source.channels == 3)
        return source;
    const Image rgb = gpu_scratch_image(stream, source.width, source.height, 3, DEPTH_U8);
    GPU_RUN(stream, rgb8_from_any, {rgb.width, rgb.height}, source, depth_to_byte_gain(source.depth),
            rgb.data);
    return rgb;
}
