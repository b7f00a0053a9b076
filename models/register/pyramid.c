#include "models/register/pyramid.h"

#include "gpu/kernels/register/pyramid.h"
#include "models/image/convert.h"
#include "models/image/warp.h"

enum { SMALLEST_LEVEL_SIDE = 16 };

Lens lens_of(int width, int height, float k) {
    return (Lens){
        k, {(float)(width - 1) / 2, (float)(height - 1) / 2}, hypotf((float)width, (float)height) / 2};
}

Bounds ideal_bounds(int width, int height, Lens lens) {
    const Vec2 low = {-0.5F, -0.5F}, high = {(float)width - 0.5F, (float)height - 0.5F};
    /* Barrel distortion hides the most at the corners, and pincushion at the middles of the sides. */
    const Vec2 middles[] = {
        {low.x, lens.centre.y}, {lens.centre.x, low.y}, {high.x, lens.centre.y}, {lens.centre.x, high.y}};
    const bool barrel = lens.k < 0;
    return (Bounds){
        lens_correct(&lens, barrel ? low : middles[0]).x, lens_correct(&lens, barrel ? low : middles[1]).y,
        lens_correct(&lens, barrel ? high : middles[2]).x, lens_correct(&lens, barrel ? high : middles[3]).y};
}

MaskedPlane raster_to_plane(GpuStream *stream, Raster raster, const Image *mask) {
    const Image image = raster.image;
    const MaskedPlane plane = scratch_masked_plane(stream, image.width, image.height);
    const bool whole = !mask && !raster.has_alpha && image.depth != DEPTH_F32;
    if (whole && (image.channels == 1 || image.channels == 3))
        image_to_grey(stream, image, 1, plane.data);
    else
        GPU_RUN(stream, masked_grey, {image.width, image.height}, raster, mask ? *mask : (Image){0}, -1,
                plane.data);
    return plane;
}

MaskedPlane band_to_plane(GpuStream *stream, Raster raster, int band) {
    const MaskedPlane plane = scratch_masked_plane(stream, raster.image.width, raster.image.height);
    GPU_RUN(stream, masked_grey, {plane.width, plane.height}, raster, .band = band, .target = plane.data);
    return plane;
}

GreyPyramid grey_pyramid(GpuStream *stream, MaskedPlane plane, float lens_k) {
    GreyPyramid pyramid = {{plane}, 1, lens_of(plane.width, plane.height, lens_k)};
    while (pyramid.count < MOST_LEVELS && min_i(plane.width, plane.height) >= 2 * SMALLEST_LEVEL_SIDE) {
        const MaskedPlane half = scratch_masked_plane(stream, plane.width / 2, plane.height / 2);
        GPU_RUN(stream, masked_halve, {half.width, half.height, 1}, plane, half.data);
        plane = pyramid.levels[pyramid.count++] = half;
    }
    return pyramid;
}

int pyramid_level(const GreyPyramid *pyramid, double size) {
    return size >= 1 ? min_i(ilogb(size), pyramid->count - 1) : 0;
}

Matrix level_zoom(int level) {
    const double scale = ldexp(1, -level), shift = (scale - 1) / 2;
    return matrix_zoom(scale, shift, shift);
}

MaskedPlane pyramid_resample(GpuStream *stream, const GreyPyramid *pyramid, int level, Matrix to_ideal,
                             Interpolation interpolation, int width, int height) {
    const Matrix zoom = level_zoom(level);
    const Lens lens = pyramid->lens;
    const Position centre = matrix_apply(&zoom, (Position){lens.centre.x, lens.centre.y});
    const Projection projection = {matrix_for_kernels(matrix_product(zoom, to_ideal)),
                                   {lens.k, {(float)centre.x, (float)centre.y}, ldexpf(lens.radius, -level)}};
    return plane_warp(stream, pyramid->levels[level], projection, interpolation, width, height);
}
