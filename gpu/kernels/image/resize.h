/* Resizing by area. A target pixel is the mean of the source under its footprint. A footprint is never
 * narrower than one source pixel, which makes enlarging bilinear. */
#pragma once

#include "gpu/kernels/block.h"
#include "gpu/kernels/image/pixel.h"

typedef struct {
    Grid grid;
    Image source;
    float step_x, step_y; /* source pixels to a target pixel */
    float gain;
    Image target;
} ResizeArea;

/* The stretch [low, high) of one axis under a target pixel, and the source pixels that it touches. */
typedef struct {
    float low, high;
    int first, last;
} Footprint;

KERNEL_FN Footprint footprint_of(int index, float step, int size) {
    const float centre = ((float)index + 0.5F) * step, half = 0.5F * max_f(step, 1);
    const float low = clamp_f(centre - half, 0, (float)size - 0.5F), high = min_f(centre + half, (float)size);
    const Footprint footprint = {low, high, min_i((int)low, size - 1), min_i((int)ceilf(high), size) - 1};
    return footprint;
}

KERNEL_FN float footprint_weight(Footprint footprint, int index) {
    return min_f(footprint.high, (float)(index + 1)) - max_f(footprint.low, (float)index);
}

/* The means of `count` (at most 3) channels from `first` on, or with `grey` the mean of the grey value. */
KERNEL_FN void area_means(const ResizeArea *args, int x, int y, Depth depth, int channels, int first,
                          int count, bool grey, float *means) {
    const Image source = args->source;
    const Footprint across = footprint_of(x, args->step_x, source.width);
    const Footprint down = footprint_of(y, args->step_y, source.height);
    float sums[3] = {0, 0, 0};
    for (int row = down.first; row <= down.last; row++) {
        const float row_weight = footprint_weight(down, row);
        for (int column = across.first; column <= across.last; column++) {
            const float weight = row_weight * footprint_weight(across, column);
            const size_t pixel = (size_t)row * (size_t)source.width + (size_t)column;
            for (int i = 0; i < count; i++)
                sums[i] += weight * (grey ? grey_at(source.data, depth, channels, pixel)
                                          : sample_at(source.data, depth, pixel * channels + first + i));
        }
    }
    const float scale = args->gain / ((across.high - across.low) * (down.high - down.low));
    for (int i = 0; i < count; i++)
        means[i] = scale * sums[i];
}

KERNEL_FN void resize_as(const ResizeArea *args, int x, int y, Depth depth, int channels, int first,
                         int count, bool grey) {
    const Image target = args->target;
    const size_t pixel = (size_t)y * (size_t)target.width + (size_t)x;
    float means[3];
    area_means(args, x, y, depth, channels, first, count, grey, means);
    for (int i = 0; i < count; i++)
        sample_store(target.data, target.depth, pixel * target.channels + first + i, means[i]);
}

/* One kernel for all layouts, so that a batch of mixed images is one launch. */
KERNEL_FN void resize_area(const ResizeArea *args, int x, int y, bool edge) {
    const Image source = args->source;
    const bool bytes = source.depth == DEPTH_U8, grey = args->target.channels == 1;
    if (bytes && source.channels == 1)
        resize_as(args, x, y, DEPTH_U8, 1, 0, 1, false);
    else if (bytes && source.channels == 3 && grey)
        resize_as(args, x, y, DEPTH_U8, 3, 0, 1, true);
    else if (bytes && source.channels == 3)
        resize_as(args, x, y, DEPTH_U8, 3, 0, 3, false);
    else if (source.depth == DEPTH_F32 && source.channels == 1)
        resize_as(args, x, y, DEPTH_F32, 1, 0, 1, false);
    else if (grey)
        resize_as(args, x, y, source.depth, source.channels, 0, 1, true);
    else
        for (int channel = 0; channel < args->target.channels; channel++)
            resize_as(args, x, y, source.depth, source.channels, channel, 1, false);
}
KERNEL_MAP(resize_area, ResizeArea)

/* The same means, but for rounding, of all channels and in two stages: a stretch of source rows is averaged
 * down into shared memory, and then across. That reads the source in order, which suits large images. */
enum { RESIZE_LINE = 4096 };

typedef struct {
    Grid grid; /* a cell is `span` pixels of one target row, whose footprints fit in the line */
    Image source, target;
    float step_x, step_y;
    int span;
} ResizeRows;

typedef struct {
    float line[RESIZE_LINE];
} ResizeLine;

KERNEL_FN void line_add_row(float *__restrict__ line, const void *row, int length, float weight,
                            Depth depth) {
    FOR_THREADS(i, length)
        line[i] += weight * sample_at(row, depth, (size_t)i);
}

/* `count` channels, at most 3, from `first` on. The line starts at the source's column `start`. */
KERNEL_FN void line_means(const ResizeRows *args, const float *line, int start, int x, int y, int first,
                          int count) {
    const int channels = args->target.channels;
    const Footprint across = footprint_of(x, args->step_x, args->source.width);
    const float scale = 1 / (across.high - across.low);
    float sums[3] = {0, 0, 0};
    for (int column = across.first; column <= across.last; column++)
        for (int i = 0; i < count; i++)
            sums[i] += footprint_weight(across, column) * line[(column - start) * channels + first + i];
    for (int i = 0; i < count; i++)
        sample_store(args->target.data, args->target.depth,
                     ((size_t)y * args->target.width + x) * channels + first + i, scale * sums[i]);
}

KERNEL_FN void resize_rows(const ResizeRows *args, ResizeLine *shared, int cell, int y) {
    const Image source = args->source;
    const int left = cell * args->span, count = min_i(args->span, args->target.width - left);
    const int start = footprint_of(left, args->step_x, source.width).first;
    const int length =
        (footprint_of(left + count - 1, args->step_x, source.width).last + 1 - start) * source.channels;
    const Footprint down = footprint_of(y, args->step_y, source.height);
    FOR_THREADS(i, length)
        shared->line[i] = 0;
    for (int row = down.first; row <= down.last; row++) {
        const float weight = footprint_weight(down, row) / (down.high - down.low);
        const char *samples = (const char *)source.data + ((size_t)row * source.width + start) *
                                                              source.channels * depth_bytes(source.depth);
        if (source.depth == DEPTH_U8)
            line_add_row(shared->line, samples, length, weight, DEPTH_U8);
        else
            line_add_row(shared->line, samples, length, weight, source.depth);
    }
    block_sync();
    FOR_THREADS(i, count) {
        if (source.channels == 3)
            line_means(args, shared->line, start, left + i, y, 0, 3);
        else
            for (int channel = 0; channel < source.channels; channel++)
                line_means(args, shared->line, start, left + i, y, channel, 1);
    }
}
KERNEL_BLOCK(resize_rows, ResizeRows, ResizeLine, 256)
