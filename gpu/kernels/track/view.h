/* What the trackers' kernels share. They see a frame only through patches: squares of fixed size, resampled
 * around a target, so that every target is equal work.
 *
 * These kernels use no library functions but sqrtf, and add floats in a fixed order. The back ends therefore
 * agree bit for bit, which matters because a tracker feeds on its own answers. */
#pragma once

#include "gpu/kernels/image/pixel.h"

enum {
    CELL = 4,      /* pixels a side */
    MAP_SIDE = 48, /* cells a side of the area that one probe searches */
    MAP_CELLS = MAP_SIDE * MAP_SIDE,
    MAP_CENTRE = MAP_SIDE / 2,
    CHANNELS = 32,      /* features a cell */
    DIRECTIONS = 16,    /* those of them that count gradients by direction */
    CLOSE_UP_SIDE = 64, /* pixels a side of the patch that shows a target and its surround */
    COLOUR_BINS = 16 * 16 * 16,
    INSIDE_FRAME = 1 << 24,
    FULL_WEIGHT = 255,
};

/* A patch's pixel (i, j) is centred on the frame's point (x, y) + i (ux, uy) + j (vx, vy). */
typedef struct {
    float x, y, ux, uy, vx, vy;
} View;

/* Red, green and blue from the lowest byte up. The highest is 1 inside the frame and 0 outside. */
typedef uint32_t PatchPixel;

KERNEL_FN int pixel_channel(PatchPixel pixel, int channel) {
    return (int)(pixel >> 8 * channel & UINT8_MAX);
}

KERNEL_FN int pixel_is_inside(PatchPixel pixel) {
    return (int)(pixel >> 24);
}

KERNEL_FN PatchPixel pixel_of(uint32_t red, uint32_t green, uint32_t blue, uint32_t inside) {
    return red | green << 8 | blue << 16 | inside * INSIDE_FRAME;
}

/* Brightness, and two differences of colour in steps of 7 near grey, where most of a scene's colours lie, and
 * of up to 35 for vivid ones. */
KERNEL_FN int colour_bin(PatchPixel pixel) {
    const int red = pixel_channel(pixel, 0), green = pixel_channel(pixel, 1), blue = pixel_channel(pixel, 2);
    const float u = (float)(red - green), v = (float)(blue - green);
    const float gain = 1 / (6.5F + 0.11F * max_f(fabsf(u), fabsf(v)));
    return (red + 2 * green + blue) / 64 + 16 * (int)(8.5F + gain * u) + 256 * (int)(8.5F + gain * v);
}

/* A cell's mean colour, and its mean likelihood of being the target's, each in 0..255. */
typedef struct {
    float red, green, blue, likelihood;
} CellColour;

/* The top of the parabola through three values. */
KERNEL_FN float vertex_of(float before, float middle, float after) {
    const float bend = 2 * middle - before - after;
    return bend > 0 ? clamp_f(0.5F * (after - before) / bend, -1, 1) : 0;
}

/* Channel 0, 1 or 2 of a frame's pixel, as a byte. With a constant 8-bit layout this is one load. */
KERNEL_FN uint8_t frame_byte(Image frame, const Levels *levels, size_t pixel, int channel) {
    const size_t index = pixel * (size_t)frame.channels + (frame.channels < 3 ? 0 : channel);
    if (frame.depth == DEPTH_U8)
        return ((const uint8_t *)frame.data)[index];
    return round_to_u8((sample_at(frame.data, frame.depth, index) - levels->offset) * levels->gain);
}

KERNEL_FN PatchPixel frame_pixel(Image frame, const Levels *levels, size_t pixel) {
    if (frame.depth == DEPTH_U8 && frame.channels >= 3) {
        const uint8_t *bytes = (const uint8_t *)frame.data + pixel * (size_t)frame.channels;
        return (uint16_t)(bytes[0] | bytes[1] << 8) | (uint32_t)bytes[2] << 16;
    }
    return pixel_of(frame_byte(frame, levels, pixel, 0), frame_byte(frame, levels, pixel, 1),
                    frame_byte(frame, levels, pixel, 2), 0);
}
