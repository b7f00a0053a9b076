/* Reading pixels. Colour is RGB in the first three channels; an image with fewer is grey in its first. */
#pragma once

#include "gpu/image.h"

/* Sample `index` of an image's data, in its own units. With a constant `depth` this is one load. */
KERNEL_FN float sample_at(const void *data, Depth depth, size_t index) {
    if (depth == DEPTH_U8)
        return ((const uint8_t *)data)[index];
    return depth == DEPTH_U16 ? ((const uint16_t *)data)[index] : ((const float *)data)[index];
}

/* A deep image's samples become bytes as (sample - offset) x gain. */
typedef struct {
    float offset, gain;
} Levels;

KERNEL_FN float levelled_sample(float sample, const Levels *levels) {
    return clamp_f((sample - levels->offset) * levels->gain, 0, UINT8_MAX);
}

/* Rounds half to even and saturates, as OpenCV does. NaN becomes 0. */
KERNEL_FN uint8_t round_to_u8(float value) {
    return (uint8_t)(int)rintf(clamp_f(value, 0, UINT8_MAX));
}

KERNEL_FN void sample_store(void *data, Depth depth, size_t index, float value) {
    if (depth == DEPTH_U8)
        ((uint8_t *)data)[index] = round_to_u8(value);
    else if (depth == DEPTH_U16)
        ((uint16_t *)data)[index] = (uint16_t)(int)rintf(clamp_f(value, 0, UINT16_MAX));
    else
        ((float *)data)[index] = value;
}

/* BT.601 luma in OpenCV's 15-bit fixed point, for 8-bit and 16-bit samples. */
KERNEL_FN uint32_t luma_of_integers(uint32_t red, uint32_t green, uint32_t blue) {
    return (red * 9798 + green * 19235 + blue * 3735 + (1 << 14)) >> 15;
}

KERNEL_FN float luma_of_floats(float red, float green, float blue) {
    return 0.299F * red + 0.587F * green + 0.114F * blue;
}

/* The grey value of pixel number `pixel`, in the image's own units. */
KERNEL_FN float grey_at(const void *data, Depth depth, int channels, size_t pixel) {
    const size_t first = pixel * (size_t)channels;
    const float red = sample_at(data, depth, first);
    if (channels < 3)
        return red;
    const float green = sample_at(data, depth, first + 1), blue = sample_at(data, depth, first + 2);
    if (depth == DEPTH_F32)
        return luma_of_floats(red, green, blue);
    return (float)(int)luma_of_integers((uint32_t)(int)red, (uint32_t)(int)green, (uint32_t)(int)blue);
}

/* Bilinear interpolation in a plane of floats, with whole numbers at pixel centres and the border repeated.
 */
KERNEL_FN float plane_bilinear(const float *plane, int width, int height, float x, float y) {
    x = clamp_f(x, 0, (float)(width - 1));
    y = clamp_f(y, 0, (float)(height - 1));
    const int left = (int)x, top = (int)y;
    const int right = min_i(left + 1, width - 1), bottom = min_i(top + 1, height - 1);
    const float across = x - (float)left, down = y - (float)top;
    const float a = plane[top * width + left], b = plane[top * width + right];
    const float c = plane[bottom * width + left], d = plane[bottom * width + right];
    const float upper = a + across * (b - a), lower = c + across * (d - c);
    return upper + down * (lower - upper);
}
