/* A mosaic's canvas as kernels see it. */
#pragma once

#include "gpu/kernels/image/sampling.h"

typedef struct {
    Rect area;   /* that the planes cover, in the first frame's coordinates */
    Image bands; /* the picture */
    float *grey; /* what frames are registered against: always feathered and levelled; NaN if empty */
    uint16_t *centrality; /* how near to the centre of a frame the pixel has been seen; 0 if empty */
} CanvasPlanes;

/* How a frame compares with the canvas along the seam between them. */
typedef struct {
    float gain;   /* for the picture */
    float offset; /* for the grey plane */
} Levelling;

KERNEL_FN size_t canvas_pixel(const CanvasPlanes *canvas, int x, int y) {
    return (size_t)(y - canvas->area.y) * (size_t)canvas->area.width + (size_t)(x - canvas->area.x);
}
