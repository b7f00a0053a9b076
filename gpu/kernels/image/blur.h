/* One axis of a symmetric separable filter on a plane of floats, with the border mirrored. Short filters have
 * kernels of their own, because the CPU vectorises only a length that is known when it is compiled. */
#pragma once

#include "gpu/kernel.h"

enum { SHORT_BLUR_RADIUS = 3, MEDIUM_BLUR_RADIUS = 6 };

typedef struct {
    Grid grid; /* its margin is the filter's radius */
    const float *source;
    const float *weights; /* from the centre outwards */
    bool vertical;
    float *target;
} BlurAxis;

/* Sample `index` of a row or column that starts at `first`. */
KERNEL_FN float line_sample(const float *first, int stride, int index, int size) {
    const bool outside = index < 0 || index >= size;
    return first[(ptrdiff_t)(outside ? reflect_index(index, size) : index) * stride];
}

KERNEL_FN float blur_pair(const BlurAxis *args, int x, int y, int distance, bool edge) {
    const int width = args->grid.width;
    if (!edge) {
        const float *centre = args->source + (ptrdiff_t)y * width;
        const ptrdiff_t reach = (ptrdiff_t)distance * (args->vertical ? width : 1);
        return args->weights[distance] * ((centre - reach)[x] + (centre + reach)[x]);
    }
    const float *first = args->source + (args->vertical ? x : (ptrdiff_t)y * width);
    const int stride = args->vertical ? width : 1, size = args->vertical ? args->grid.height : width;
    const int at = args->vertical ? y : x;
    return args->weights[distance] * (line_sample(first, stride, at - distance, size) +
                                      line_sample(first, stride, at + distance, size));
}

KERNEL_FN void blur_axis_as(const BlurAxis *args, int x, int y, bool edge, int radius) {
    const ptrdiff_t row = (ptrdiff_t)y * args->grid.width;
    float sum = args->weights[0] * (args->source + row)[x];
    for (int distance = 1; distance <= radius; distance++)
        sum += blur_pair(args, x, y, distance, edge);
    (args->target + row)[x] = sum;
}

KERNEL_FN void blur_axis_short(const BlurAxis *args, int x, int y, bool edge) {
    blur_axis_as(args, x, y, edge, SHORT_BLUR_RADIUS);
}
KERNEL_MAP(blur_axis_short, BlurAxis)

KERNEL_FN void blur_axis_medium(const BlurAxis *args, int x, int y, bool edge) {
    blur_axis_as(args, x, y, edge, MEDIUM_BLUR_RADIUS);
}
KERNEL_MAP(blur_axis_medium, BlurAxis)

KERNEL_FN void blur_axis_any(const BlurAxis *args, int x, int y, bool edge) {
    blur_axis_as(args, x, y, edge, args->grid.margin);
}
KERNEL_MAP(blur_axis_any, BlurAxis)
