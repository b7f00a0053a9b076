#include "models/image/convert.h"

#include "gpu/kernels/image/grey.h"
#include "gpu/kernels/image/rgb.h"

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
