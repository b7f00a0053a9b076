/* Reading between the pixels of images that may have holes. */
#pragma once

#include "gpu/kernels/image/pixel.h"
#include "gpu/kernels/image/projection.h"

/* An image in which a pixel has no data where a band is not finite, or where its alpha is zero. */
typedef struct {
    Image image;
    bool has_alpha; /* the last channel is alpha, not a band */
} Raster;

/* Floats, with NaN for no data. */
typedef struct {
    float *data;
    int width, height;
} MaskedPlane;

typedef enum {
    INTERPOLATE_NEAREST,
    INTERPOLATE_LINEAR,
    INTERPOLATE_CUBIC, /* Keys' */
    INTERPOLATE_SPLINE /* the cubic B-spline: blurs with a variance of 1/3, but shifts fine detail truly */
} Interpolation;

KERNEL_FN bool is_number(float value) {
    return fabsf(value) < INFINITY;
}

KERNEL_FN int raster_bands(Raster raster) {
    return raster.image.channels - raster.has_alpha;
}

KERNEL_FN bool raster_has_data(Raster raster, size_t pixel) {
    const Image image = raster.image;
    const size_t first = pixel * (size_t)image.channels;
    bool has_data = !raster.has_alpha || sample_at(image.data, image.depth, first + image.channels - 1) > 0;
    for (int band = 0; image.depth == DEPTH_F32 && band < raster_bands(raster); band++)
        has_data &= is_number(sample_at(image.data, DEPTH_F32, first + band));
    return has_data;
}

/* Luma for three bands, and otherwise their mean. */
KERNEL_FN float raster_grey(Raster raster, size_t pixel) {
    const Image image = raster.image;
    const int bands = raster_bands(raster);
    if (bands == 3)
        return grey_at(image.data, image.depth, image.channels, pixel);
    float sum = 0;
    for (int band = 0; band < bands; band++)
        sum += sample_at(image.data, image.depth, pixel * image.channels + band);
    return sum / (float)bands;
}

/* Marks a pixel whose bands have been stored as data, or clears it to no data. */
KERNEL_FN void raster_mark(Raster raster, size_t pixel, bool has_data) {
    const Image image = raster.image;
    const size_t first = pixel * (size_t)image.channels;
    for (int band = 0; !has_data && band < raster_bands(raster); band++)
        sample_store(image.data, image.depth, first + band, NAN);
    const float opaque = image.depth == DEPTH_F32 ? 1 : UINT16_MAX;
    if (raster.has_alpha)
        sample_store(image.data, image.depth, first + image.channels - 1, has_data ? opaque : 0);
}

/* Whether the point lies on one of an image's pixels. False for NaN. */
KERNEL_FN bool lies_inside(Vec2 point, int width, int height) {
    return (point.x >= -0.5F) & (point.x < (float)width - 0.5F) & (point.y >= -0.5F) &
           (point.y < (float)height - 0.5F);
}

/* The number of the pixel under a point that lies inside. */
KERNEL_FN size_t nearest_pixel(Vec2 point, int width, int height) {
    return (size_t)min_i((int)(point.y + 0.5F), height - 1) * (size_t)width +
           (size_t)min_i((int)(point.x + 0.5F), width - 1);
}

/* The weights of the four pixels around a point that is `t` past the second. */
KERNEL_FN void cubic_weights(float t, bool spline, float *weights) {
    const float sixth = 1.0F / 6, rest = 1 - t;
    weights[0] = spline ? sixth * rest * rest * rest : -0.5F * t * rest * rest;
    weights[1] = spline ? (0.5F * t - 1) * t * t + 4 * sixth : (1.5F * t - 2.5F) * t * t + 1;
    weights[2] =
        spline ? (0.5F * rest - 1) * rest * rest + 4 * sixth : (1.5F * rest - 2.5F) * rest * rest + 1;
    weights[3] = spline ? sixth * t * t * t : -0.5F * rest * t * t;
}

/* These two are free of branches, so that the CPU vectorises their callers. They give NaN outside the plane
 * and beside a hole. */
KERNEL_FN float masked_linear(MaskedPlane plane, Vec2 point) {
    const float value = plane_bilinear(plane.data, plane.width, plane.height, point.x, point.y);
    return value + (lies_inside(point, plane.width, plane.height) ? 0 : NAN);
}

KERNEL_FN float masked_cubic(MaskedPlane plane, Vec2 point, bool spline) {
    const float x = clamp_f(point.x, 0, (float)(plane.width - 1));
    const float y = clamp_f(point.y, 0, (float)(plane.height - 1));
    const int left = (int)x, top = (int)y;
    float across[4], down[4], sum = 0;
    cubic_weights(x - (float)left, spline, across);
    cubic_weights(y - (float)top, spline, down);
    UNROLL
    for (int row = 0; row < 4; row++) {
        const int start = clamp_i(top + row - 1, 0, plane.height - 1) * plane.width;
        float row_sum = 0;
        UNROLL
        for (int column = 0; column < 4; column++)
            row_sum += across[column] * plane.data[start + clamp_i(left + column - 1, 0, plane.width - 1)];
        sum += down[row] * row_sum;
    }
    return sum + (lies_inside(point, plane.width, plane.height) ? 0 : NAN);
}

/* The pixels that one interpolated sample of a raster is made of. */
typedef struct {
    int count; /* along each axis; 0 if there is no data at the point */
    int columns[4], rows[4];
    float across[4], down[4];
} Taps;

KERNEL_FN int tap_count(Interpolation kind) {
    return min_i(1 << kind, 4);
}

KERNEL_FN void place_taps(float position, int size, Interpolation kind, int *indices, float *weights) {
    const int count = tap_count(kind);
    const float inside = clamp_f(position, 0, (float)(size - 1));
    const int base = count == 1 ? (int)(inside + 0.5F) : (int)inside;
    const float past = inside - (float)base;
    cubic_weights(past, kind == INTERPOLATE_SPLINE, weights);
    if (count < 4) {
        weights[0] = count == 1 ? 1 : 1 - past;
        weights[1] = past;
    }
    UNROLL
    for (int i = 0; i < 4; i++)
        indices[i] = clamp_i(base + i - (count == 4), 0, size - 1);
}

KERNEL_FN bool taps_have_data(Raster raster, const Taps *taps) {
    bool all = true;
    UNROLL
    for (int i = 0; i < 16; i++)
        if (i / 4 < taps->count && i % 4 < taps->count)
            all &= raster_has_data(raster,
                                   (size_t)taps->rows[i / 4] * raster.image.width + taps->columns[i % 4]);
    return all;
}

KERNEL_FN Taps taps_at(Image image, Vec2 point, Interpolation kind) {
    Taps taps = {tap_count(kind)};
    place_taps(point.x, image.width, kind, taps.columns, taps.across);
    place_taps(point.y, image.height, kind, taps.rows, taps.down);
    return taps;
}

/* Beside a hole the nearest pixel stands in, so that holes neither grow nor bleed. */
KERNEL_FN Taps raster_taps(Raster raster, Vec2 point, Interpolation interpolation) {
    const Image image = raster.image;
    Taps taps = taps_at(image, point, interpolation);
    if (!lies_inside(point, image.width, image.height)) {
        taps.count = 0;
    } else if ((raster.has_alpha || image.depth == DEPTH_F32) && !taps_have_data(raster, &taps)) {
        taps = taps_at(image, point, INTERPOLATE_NEAREST);
        taps.count = taps_have_data(raster, &taps);
    }
    return taps;
}

KERNEL_FN float taps_sample(Image image, const Taps *taps, int band) {
    float sum = 0;
    UNROLL
    for (int i = 0; i < 16; i++) {
        const size_t pixel = (size_t)taps->rows[i / 4] * image.width + taps->columns[i % 4];
        if (i / 4 < taps->count && i % 4 < taps->count)
            sum += taps->down[i / 4] * taps->across[i % 4] *
                   sample_at(image.data, image.depth, pixel * image.channels + band);
    }
    return sum;
}
