#include "models/image/resize.h"

#include "gpu/kernels/image/resize.h"
#include "models/image/convert.h"

void image_resize(GpuStream *stream, Image source, float gain, Image target) {
    const bool same_size = source.width == target.width && source.height == target.height;
    if (same_size && target.channels == 1 && target.depth == DEPTH_F32)
        image_to_grey(stream, source, gain, target.data);
    else
        GPU_RUN(stream, resize_area, {target.width, target.height}, source,
                (float)source.width / (float)target.width, (float)source.height / (float)target.height, gain,
                target);
}
