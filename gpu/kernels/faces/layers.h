/* The layers of a depthwise-separable network, other than the pointwise ones, which are matrix products. A
 * feature map is packed floats by row, column and channel. A cell is a span of one row of the target. */
#pragma once

#include "gpu/image.h"
#include "gpu/kernels/block.h"

enum {
    LAYER_TAPS = 9,
    LAYER_PERIOD = 64, /* every channel count divides this, so weights repeat along a row at this period */
    LAYER_SPAN = 32 * LAYER_PERIOD,
    STEM_CHANNELS = 16,
    STEM_SPAN = 128,
};

typedef struct {
    float taps[LAYER_TAPS][3][STEM_CHANNELS]; /* by position, then red, green and blue */
    float bias[STEM_CHANNELS];
} StemWeights;

/* A 3 x 3 convolution of stride 2 and a rectifier. The image is black beyond its edges. */
typedef struct {
    Grid grid;
    Image rgb; /* 8 bits */
    const StemWeights *weights;
    int width; /* of the target */
    float *target;
} StemLayer;

typedef struct {
    StemWeights weights;
    float pixels[3][3 * (2 * STEM_SPAN + 1)];
} StemShared;

typedef struct __attribute__((aligned(16), may_alias)) {
    float channels[STEM_CHANNELS];
} StemPixel;

KERNEL_FN void stem_load(const StemLayer *args, StemShared *shared, int left, int top, int pixels) {
    FOR_THREADS(i, (int)(sizeof(StemWeights) / sizeof(float)))
        ((float *)&shared->weights)[i] = ((const float *)args->weights)[i];
    const int stride = 3 * args->rgb.width;
    for (int row = 0; row < 3; row++) {
        const bool inside = top + row >= 0 && top + row < args->rgb.height;
        const uint8_t *source = (const uint8_t *)args->rgb.data + (size_t)(inside ? top + row : 0) * stride;
        const int first = max_i(-3 * left, 0), last = inside ? min_i(3 * pixels, stride - 3 * left) : 0;
        FOR_THREADS(i, 3 * pixels)
            shared->pixels[row][i] = 0;
        block_sync();
        FOR_THREADS(i, last - first)
            shared->pixels[row][first + i] = source[3 * left + first + i];
    }
    block_sync();
}

KERNEL_FN void stem_layer(const StemLayer *args, StemShared *shared, int span, int y) {
    const int first = span * STEM_SPAN, count = min_i(STEM_SPAN, args->width - first);
    stem_load(args, shared, 2 * first - 1, 2 * y - 1, 2 * count + 1);
    StemPixel *target = (StemPixel *)args->target + (size_t)y * args->width + first;
    FOR_THREADS(x, count) {
        StemPixel result;
        SIMD_LOOP()
        for (int channel = 0; channel < STEM_CHANNELS; channel++) {
            float sums[3] = {shared->weights.bias[channel], 0, 0};
            UNROLL
            for (int i = 0; i < 3 * LAYER_TAPS; i++)
                sums[i % 3] +=
                    shared->weights.taps[i / 3][i % 3][channel] * shared->pixels[i / 9][6 * x + i % 9];
            result.channels[channel] = max_f(sums[0] + sums[1] + sums[2], 0);
        }
        target[x] = result;
    }
}
KERNEL_BLOCK(stem_layer, StemLayer, StemShared, STEM_SPAN)

/* Each array repeats its channels to fill the period. */
typedef struct {
    float taps[LAYER_TAPS][LAYER_PERIOD];
    float source_bias[LAYER_PERIOD]; /* of the pointwise layer before, which the matrix product leaves out */
    float bias[LAYER_PERIOD];        /* own bias, plus the source's bias through all nine taps */
} DepthwiseWeights;

/* A 3 x 3 convolution of each channel by itself, with zeros beyond the edges. */
typedef struct {
    Grid grid;
    const float *source; /* readable for LAYER_PERIOD floats before and after */
    const DepthwiseWeights *weights;
    int row_floats, channels;
    float floor; /* 0 for a rectifier, or -INFINITY */
    float *target;
} DepthwiseLayer;

KERNEL_FN void depthwise_at(const DepthwiseLayer *args, int start, int lane, int y, bool edge) {
    const DepthwiseWeights *weights = args->weights;
    const size_t centre = (size_t)y * args->row_floats + start;
    const float outside = -weights->source_bias[lane];
    float sums[3] = {weights->bias[lane], 0, 0};
    UNROLL
    for (int tap = 0; tap < LAYER_TAPS; tap++) {
        const int across = (tap % 3 - 1) * args->channels, down = tap / 3 - 1;
        const int has_row = !edge || (unsigned)(y + down) < (unsigned)args->grid.height;
        const unsigned row_floats = (unsigned)(has_row * args->row_floats);
        /* Loading whether or not the value is wanted lets the edges vectorise too. */
        const float *source = args->source + ((ptrdiff_t)centre + down * (int)row_floats + across);
        const float value = source[lane];
        const bool inside = !edge || (unsigned)(start + lane + across) < row_floats;
        sums[tap % 3] += weights->taps[tap][lane] * (inside ? value : outside);
    }
    args->target[centre + lane] = max_f(sums[0] + sums[1] + sums[2], args->floor);
}

KERNEL_FN void depthwise_layer(const DepthwiseLayer *args, char *shared, int span, int y) {
    const int first = span * LAYER_SPAN, count = min_i(LAYER_SPAN, args->row_floats - first);
    FOR_ROWS(period, divide_up(count, LAYER_PERIOD)) {
        const int start = first + period * LAYER_PERIOD, left = args->row_floats - start;
        if (y == 0 || y == args->grid.height - 1 || start == 0 || left < LAYER_PERIOD + args->channels) {
            const int lanes = min_i(left, LAYER_PERIOD);
            SIMD_LOOP()
            FOR_COLUMNS(lane, lanes)
                depthwise_at(args, start, lane, y, true);
        } else {
            SIMD_LOOP()
            FOR_COLUMNS(lane, LAYER_PERIOD)
                depthwise_at(args, start, lane, y, false);
        }
    }
}
KERNEL_BLOCK(depthwise_layer, DepthwiseLayer, char, 256)

/* Joins a map to one of twice its width and height. */
typedef struct {
    Grid grid;
    const float *source;
    int width, channels; /* of the target */
    float *target;
} ScaleLayer;

KERNEL_FN int span_pixels(const ScaleLayer *args, int span, int *first) {
    *first = span * (LAYER_SPAN / args->channels);
    return min_i(LAYER_SPAN / args->channels, args->width - *first);
}

/* The largest of each 2 x 2 pixels. */
KERNEL_FN void pool_layer(const ScaleLayer *args, char *shared, int span, int y) {
    const int channels = args->channels, below = 2 * args->width * channels;
    int first;
    const int count = span_pixels(args, span, &first);
    FOR_ROWS(i, count) {
        const float *source = args->source + (size_t)2 * y * below + 2 * (first + i) * channels;
        float *target = args->target + ((size_t)y * args->width + first + i) * channels;
        SIMD_LOOP()
        FOR_COLUMNS(c, channels)
            target[c] = max_f(max_f(source[c], source[channels + c]),
                              max_f(source[below + c], source[below + channels + c]));
    }
}
KERNEL_BLOCK(pool_layer, ScaleLayer, char, 256)

/* Adds each source pixel to 2 x 2 pixels of the target. */
KERNEL_FN void merge_layer(const ScaleLayer *args, char *shared, int span, int y) {
    const int channels = args->channels;
    int first;
    const int count = span_pixels(args, span, &first);
    FOR_ROWS(i, count) {
        const float *source =
            args->source + ((size_t)(y / 2) * (args->width / 2) + (first + i) / 2) * channels;
        float *target = args->target + ((size_t)y * args->width + first + i) * channels;
        SIMD_LOOP()
        FOR_COLUMNS(c, channels)
            target[c] += source[c];
    }
}
KERNEL_BLOCK(merge_layer, ScaleLayer, char, 256)
