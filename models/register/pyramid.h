/* An image as registration sees it: grey, at every size, with its lens. "Ideal" coordinates are full-size
 * pixels after the lens correction. */
#pragma once

#include "gpu/kernels/image/sampling.h"
#include "gpu/stream.h"
#include "models/register/matrix.h"

enum { MOST_LEVELS = 12 };

typedef struct {
    MaskedPlane levels[MOST_LEVELS];
    int count;
    Lens lens;
} GreyPyramid;

/* A lens about the centre of an image, whose radius is half the diagonal. */
Lens lens_of(int width, int height, float k);

/* The box around an image's pixels, in ideal coordinates. */
Bounds ideal_bounds(int width, int height, Lens lens);

/* `mask` is optional. */
MaskedPlane raster_to_plane(GpuStream *stream, Raster raster, const Image *mask);
MaskedPlane band_to_plane(GpuStream *stream, Raster raster, int band);
GreyPyramid grey_pyramid(GpuStream *stream, MaskedPlane plane, float lens_k);

static inline Bounds pyramid_bounds(const GreyPyramid *pyramid) {
    return ideal_bounds(pyramid->levels[0].width, pyramid->levels[0].height, pyramid->lens);
}

/* The coarsest level whose pixels are at most `size` full-size pixels wide. */
int pyramid_level(const GreyPyramid *pyramid, double size);

/* From full-size pixels to a level's. */
Matrix level_zoom(int level);

/* Resamples a level onto a grid, which `to_ideal` places in the image. */
MaskedPlane pyramid_resample(GpuStream *stream, const GreyPyramid *pyramid, int level, Matrix to_ideal,
                             Interpolation interpolation, int width, int height);
