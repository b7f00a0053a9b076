/* A view of pixels, in host or device memory. Rows are packed and channels interleaved: grey, RGB, RGBA or
 * any number of bands. */
#pragma once

#include "gpu/kernel.h"

typedef enum { DEPTH_U8, DEPTH_U16, DEPTH_F32 } Depth;

typedef struct {
    void *data;
    int width, height, channels;
    Depth depth;
} Image;

typedef struct {
    int x, y, width, height;
} Rect;

KERNEL_FN int depth_bytes(Depth depth) {
    return 1 << depth;
}

KERNEL_FN size_t image_pixels(Image image) {
    return (size_t)image.width * (size_t)image.height;
}

KERNEL_FN size_t image_bytes(Image image) {
    return image_pixels(image) * (size_t)(image.channels * depth_bytes(image.depth));
}

/* The part that two rectangles share; all zeros if there is none. */
KERNEL_FN Rect rect_intersect(Rect a, Rect b) {
    const int x = max_i(a.x, b.x), y = max_i(a.y, b.y);
    const int width = min_i(a.x + a.width, b.x + b.width) - x;
    const int height = min_i(a.y + a.height, b.y + b.height) - y;
    const Rect shared = {x, y, width, height}, none = {0, 0, 0, 0};
    return width > 0 && height > 0 ? shared : none;
}

/* The least rectangle that holds both. The first may be empty. */
KERNEL_FN Rect rect_union(Rect a, Rect b) {
    const int x = min_i(a.x, b.x), y = min_i(a.y, b.y);
    const Rect both = {x, y, max_i(a.x + a.width, b.x + b.width) - x,
                       max_i(a.y + a.height, b.y + b.height) - y};
    return a.width > 0 ? both : b;
}
