/* Brings any image into the form that the face models read. */
#pragma once

#include "models/image/convert.h"
#include "models/image/resize.h"

static inline int colours_of(Image image) {
    return image.channels < 3 ? 1 : 3;
}

/* The image as 8-bit grey or RGB, no longer than `longest_side`: itself if it is that already, or else a copy
 * in scratch memory. */
static inline Image face_fit_bytes(GpuStream *stream, Image image, int longest_side) {
    const double scale = fmin((double)longest_side / max_i(image.width, image.height), 1);
    if (scale == 1 && image.depth == DEPTH_U8 && image.channels == colours_of(image))
        return image;
    const Image fitted =
        gpu_scratch_image(stream, max_i((int)lround(scale * image.width), 1),
                          max_i((int)lround(scale * image.height), 1), colours_of(image), DEPTH_U8);
    image_resize(stream, image, depth_to_byte_gain(image.depth), fitted);
    return fitted;
}
