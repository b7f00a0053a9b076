/* Any image to 8-bit RGB. */
#pragma once

#include "gpu/kernels/image/pixel.h"

typedef struct {
    Grid grid;
    Image source;
    float gain;
    uint8_t *target;
} ToRgb8;

KERNEL_FN void rgb8_from_any(const ToRgb8 *args, int x, int y, bool edge) {
    const Image source = args->source;
    const size_t pixel = (size_t)y * (size_t)source.width + (size_t)x;
    for (size_t channel = 0; channel < 3; channel++) {
        const size_t index = pixel * (size_t)source.channels + (source.channels < 3 ? 0 : channel);
        args->target[3 * pixel + channel] =
            round_to_u8(args->gain * sample_at(source.data, source.depth, index));
    }
}
KERNEL_MAP(rgb8_from_any, ToRgb8)
