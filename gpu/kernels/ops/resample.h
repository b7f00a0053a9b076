/* Bilinear and nearest resampling through a homography, with OpenCV's borders: what lies outside the source
 * is black, or else repeats its edge. (raster_warp marks it as having no data instead.) */
#pragma once

#include "gpu/kernels/image/projection.h"
#include "gpu/kernels/ops/run.h"

enum { RESAMPLE_CELL = 1024 };

typedef struct {
    Grid grid; /* a cell is RESAMPLE_CELL pixels of one row */
    Image source, target;
    Homography to_source;
    bool nearest, repeat_edge;
} Resample;

/* The top left of the four pixels around a point, and how far past it the point is. */
typedef struct {
    int left, top;
    float across, down;
} Among;

KERNEL_FN Among among_at(const Resample *args, int x, int y) {
    const Vec2 point = homography_apply(&args->to_source, (float)x, (float)y);
    const float low = args->repeat_edge ? 0 : -2, beyond = args->repeat_edge ? -1 : 1;
    const float u = clamp_f(point.x, low, (float)args->source.width + beyond);
    const float v = clamp_f(point.y, low, (float)args->source.height + beyond);
    const float shift = args->nearest ? 0.5F : 0, kept = args->nearest ? 0 : 1;
    const float left = floorf(u + shift), top = floorf(v + shift);
    const Among among = {(int)left, (int)top, kept * (u - left), kept * (v - top)};
    return among;
}

/* A sample with no weight is left out, since it may be NaN. */
KERNEL_FN float blend(float a, float b, float share) {
    return share == 0 ? a : a + share * (b - a);
}

KERNEL_FN float sample_or_black(Image image, int x, int y, int channel, Depth depth) {
    const bool inside = x >= 0 && x < image.width && y >= 0 && y < image.height;
    return inside ? sample_at(image.data, depth, ((size_t)y * image.width + x) * image.channels + channel)
                  : 0;
}

KERNEL_FN void resample_pixel(const Resample *args, int x, int y, Depth depth) {
    const Image source = args->source;
    const Among at = among_at(args, x, y);
    for (int i = 0; i < source.channels; i++) {
        const float upper = blend(sample_or_black(source, at.left, at.top, i, depth),
                                  sample_or_black(source, at.left + 1, at.top, i, depth), at.across);
        const float lower = blend(sample_or_black(source, at.left, at.top + 1, i, depth),
                                  sample_or_black(source, at.left + 1, at.top + 1, i, depth), at.across);
        sample_store(args->target.data, depth, ((size_t)y * args->target.width + x) * source.channels + i,
                     blend(upper, lower, at.down));
    }
}

#ifndef __CUDACC__
KERNEL_FN float blend_numbers(float a, float b, float share) {
    return a + share * (b - a);
}

/* Blends each byte of four pixels that are packed in words. */
KERNEL_FN uint32_t blend_words(uint32_t a, uint32_t b, uint32_t c, uint32_t d, float across, float down,
                               int channels) {
    uint32_t blended = 0;
    UNROLL
    for (int shift = 0; shift < 8 * channels; shift += 8) {
        const float upper =
            blend_numbers((float)(int)(a >> shift & 255), (float)(int)(b >> shift & 255), across);
        const float lower =
            blend_numbers((float)(int)(c >> shift & 255), (float)(int)(d >> shift & 255), across);
        blended |= (bits_of_float(blend_numbers(upper, lower, down) + WHOLE_SHIFT) & 255) << shift;
    }
    return blended;
}

KERNEL_FN uint32_t word_or_black(Image image, int x, int y, int channels) {
    if (x < 0 || x >= image.width || y < 0 || y >= image.height)
        return 0;
    const uint8_t *pixel = (const uint8_t *)image.data + ((ptrdiff_t)y * image.width + x) * channels;
    uint32_t word = 0;
    UNROLL
    for (int i = 0; i < channels; i++)
        word |= (uint32_t)pixel[i] << 8 * i;
    return word;
}

/* A strip of 8-bit pixels, with all but the fetching in SIMD lanes. It fetches whole words, unless the strip
 * comes near the source's edge. */
KERNEL_FN void resample_strip(const Resample *args, int first, int y, int channels) {
    const Image source = args->source;
    int lefts[STRIP], tops[STRIP], unsafe = 0, seen = 0;
    float across[STRIP], down[STRIP];
    SIMD_LOOP(reduction(| : unsafe, seen))
    for (int i = 0; i < STRIP; i++) {
        const Among at = among_at(args, first + i, y);
        unsafe |=
            (at.left < 0) | (at.top < 0) | (at.left + 4 >= source.width) | (at.top + 1 >= source.height);
        seen |= (at.left >= -1) & (at.top >= -1) & (at.left < source.width) & (at.top < source.height);
        lefts[i] = at.left, tops[i] = at.top, across[i] = at.across, down[i] = at.down;
    }
    uint8_t *target = (uint8_t *)args->target.data + ((size_t)y * args->target.width + first) * channels;
    if (!seen) {
        __builtin_memset(target, 0, (size_t)STRIP * channels);
        return;
    }
    uint32_t corners[4][STRIP], blended[STRIP];
    const ptrdiff_t row = (ptrdiff_t)source.width * channels;
    for (int i = 0; unsafe && i < STRIP; i++) {
        UNROLL
        for (int j = 0; j < 4; j++)
            corners[j][i] = word_or_black(source, lefts[i] + j % 2, tops[i] + j / 2, channels);
    }
    for (int i = 0; !unsafe && i < STRIP; i++) {
        const uint8_t *corner = (const uint8_t *)source.data + tops[i] * row + (ptrdiff_t)lefts[i] * channels;
        UNROLL
        for (ptrdiff_t j = 0; j < 4; j++)
            __builtin_memcpy(&corners[j][i], corner + j / 2 * row + j % 2 * channels, sizeof(uint32_t));
    }
    FOR_ALL(i, STRIP)
        blended[i] = blend_words(corners[0][i], corners[1][i], corners[2][i], corners[3][i], across[i],
                                 down[i], channels);
    const ptrdiff_t words = channels == 3 ? STRIP - 1 : 0; /* whose spare byte the next pixel covers */
    UNROLL
    for (ptrdiff_t i = 0; i < words; i++)
        __builtin_memcpy(target + i * channels, &blended[i], sizeof(uint32_t));
    for (ptrdiff_t i = words; i < STRIP; i++)
        __builtin_memcpy(target + i * channels, &blended[i], (size_t)channels);
}
#endif

KERNEL_FN void resample(const Resample *args, char *unused, int cell, int y) {
    const int share = cell_share((size_t)args->target.width, cell, RESAMPLE_CELL);
    FOR_THREADS(strip, divide_up(share, STRIP)) {
        const int first = cell * RESAMPLE_CELL + strip * STRIP, count = min_i(share - strip * STRIP, STRIP);
#ifndef __CUDACC__
        const int bytes = args->source.depth == DEPTH_U8 && count == STRIP ? args->source.channels : 0;
        if (bytes == 1)
            resample_strip(args, first, y, 1);
        else if (bytes == 3)
            resample_strip(args, first, y, 3);
        else if (bytes == 4)
            resample_strip(args, first, y, 4);
        if (bytes == 1 || bytes == 3 || bytes == 4)
            continue;
#endif
        for (int x = first; x < first + count; x++)
            WITH_DEPTH(args->source.depth, resample_pixel, args, x, y);
    }
}
KERNEL_BLOCK(resample, Resample, char, 256)
