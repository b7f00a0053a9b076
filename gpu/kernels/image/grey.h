/* Any image to a plane of grey floats. The formats that cameras send have kernels of their own, because the
 * CPU vectorises only a layout that is known when it is compiled. */
#pragma once

#include "gpu/kernels/image/pixel.h"

typedef struct {
    Grid grid;
    Image source;
    float gain;
    float *target;
} ToGrey;

KERNEL_FN void to_grey_as(const ToGrey *args, int x, int y, Depth depth, int channels) {
    const size_t pixel = (size_t)y * (size_t)args->grid.width + (size_t)x;
    args->target[pixel] = args->gain * grey_at(args->source.data, depth, channels, pixel);
}

KERNEL_FN void grey_from_grey8(const ToGrey *args, int x, int y, bool edge) {
    to_grey_as(args, x, y, DEPTH_U8, 1);
}
KERNEL_MAP(grey_from_grey8, ToGrey)

KERNEL_FN void grey_from_rgb8(const ToGrey *args, int x, int y, bool edge) {
    to_grey_as(args, x, y, DEPTH_U8, 3);
}
KERNEL_MAP(grey_from_rgb8, ToGrey)

KERNEL_FN void grey_from_any(const ToGrey *args, int x, int y, bool edge) {
    to_grey_as(args, x, y, args->source.depth, args->source.channels);
}
KERNEL_MAP(grey_from_any, ToGrey)
