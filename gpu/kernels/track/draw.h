/* A frame with its targets' windows drawn on it. */
#pragma once

#include "gpu/kernels/track/view.h"

KERNEL_FN void put_rgb(uint8_t *picture, size_t index, PatchPixel colour) {
    UNROLL
    for (int c = 0; c < 3; c++)
        picture[3 * index + c] = (uint8_t)pixel_channel(colour, c);
}

typedef struct {
    Grid grid;
    Image frame;
    const Levels *levels;
    uint8_t *picture; /* RGB */
} OverlayFrame;

KERNEL_FN void overlay_frame(const OverlayFrame *args, int x, int y, bool edge) {
    const size_t index = (size_t)y * (size_t)args->grid.width + (size_t)x;
    put_rgb(args->picture, index, frame_pixel(args->frame, args->levels, index));
}
KERNEL_MAP(overlay_frame, OverlayFrame)

typedef struct {
    Grid grid; /* the window, with the line's thickness as its margin */
    int left, top, picture_width;
    PatchPixel colour;
    bool dashed;
    uint8_t *picture;
} OverlayWindow;

KERNEL_FN void overlay_window(const OverlayWindow *args, int x, int y, bool edge) {
    const Grid grid = args->grid;
    const bool on_line =
        edge && min_i(min_i(x, grid.width - 1 - x), min_i(y, grid.height - 1 - y)) < grid.margin;
    if (on_line && !(args->dashed && (x + y) / (4 * grid.margin) % 2))
        put_rgb(args->picture,
                (size_t)(args->top + y) * (size_t)args->picture_width + (size_t)(args->left + x),
                args->colour);
}
KERNEL_MAP(overlay_window, OverlayWindow)
