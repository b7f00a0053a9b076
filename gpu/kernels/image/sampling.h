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

/* Each weight's polynomial, highest power first: Keys', then the spline's. */
KERNEL_TABLE float CUBIC_TERMS[2][4][4] = {
    {{-0.5F, 1.5F, -1.5F, 0.5F}, {1, -2.5F, 2, -0.5F}, {-0.5F, 0, 0.5F, 0}, {0, 1, 0, 0}},
    {{-1.0F / 6, 0.5F, -0.5F, 1.0F / 6},
     {0.5F, -1, 0.5F, 0},
     {-0.5F, 0, 0.5F, 0},
     {1.0F / 6, 4.0F / 6, 1.0F / 6, 0}}};

/* The weights of the four pixels around a point that is `t` past the second. */
KERNEL_FN void cubic_weights(float t, bool spline, float *weights) {
    const float(*terms)[4] = CUBIC_TERMS[spline];
    SIMD_LOOP(simdlen(4))
    for (int i = 0; i < 4; i++)
        weights[i] = ((terms[0][i] * t + terms[1][i]) * t + terms[2][i]) * t + terms[3][i];
}

/* These two give NaN outside the plane and beside a hole. The CPU vectorises the callers of the first, which
 * has no branches, and the four columns of the second. */
KERNEL_FN float masked_linear(MaskedPlane plane, Vec2 point) {
    const float value = plane_bilinear(plane.data, plane.width, plane.height, point.x, point.y);
    return value + (lies_inside(point, plane.width, plane.height) ? 0 : NAN);
}

KERNEL_FN float cubic_sum(const float *corner, ptrdiff_t stride, Vec2 past, bool spline) {
    float across[4], down[4], columns[4];
    cubic_weights(past.x, spline, across);
    cubic_weights(past.y, spline, down);
    SIMD_LOOP(simdlen(4))
    for (int i = 0; i < 4; i++)
        columns[i] = across[i] * ((down[0] * corner[i] + down[1] * corner[stride + i]) +
                                  (down[2] * corner[2 * stride + i] + down[3] * corner[3 * stride + i]));
    return (columns[0] + columns[2]) + (columns[1] + columns[3]);
}

KERNEL_FN float masked_cubic(MaskedPlane plane, Vec2 point, bool spline) {
    const int width = plane.width, height = plane.height;
    if (point.x >= 1 && point.y >= 1 && point.x < (float)(width - 2) && point.y < (float)(height - 2)) {
        const int left = (int)point.x, top = (int)point.y;
        const Vec2 past = {point.x - (float)left, point.y - (float)top};
        return cubic_sum(plane.data + ((top - 1) * width + left - 1), width, past, spline);
    }
    if (!lies_inside(point, width, height))
        return NAN;
    const float x = clamp_f(point.x, 0, (float)(width - 1)), y = clamp_f(point.y, 0, (float)(height - 1));
    const int left = (int)x, top = (int)y;
    const Vec2 past = {x - (float)left, y - (float)top};
    float patch[16];
    UNROLL
    for (int i = 0; i < 16; i++)
        patch[i] = plane.data[clamp_i(top + i / 4 - 1, 0, height - 1) * width +
                              clamp_i(left + i % 4 - 1, 0, width - 1)];
    return cubic_sum(patch, 4, past, spline);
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

KERNEL_FN float taps_sample_as(Image image, const Taps *taps, int band, Depth depth, int count) {
    float sum = 0;
    UNROLL
    for (int row = 0; row < count; row++) {
        const size_t first = (size_t)taps->rows[row] * image.width * image.channels + band;
        float row_sum = 0;
        UNROLL
        for (int i = 0; i < count; i++)
            row_sum +=
                taps->across[i] * sample_at(image.data, depth, first + taps->columns[i] * image.channels);
        sum += taps->down[row] * row_sum;
    }
    return sum;
}

/* `taps` has data. */
KERNEL_FN float taps_sample(Image image, const Taps *taps, int band) {
    if (taps->count == 1)
        return taps_sample_as(image, taps, band, image.depth, 1);
    if (taps->count == 2)
        return taps_sample_as(image, taps, band, image.depth, 2);
    return image.depth == DEPTH_U8 ? taps_sample_as(image, taps, band, DEPTH_U8, 4)
                                   : taps_sample_as(image, taps, band, image.depth, 4);
}
