/* The small results that are read from a field. */
#pragma once

#include "gpu/kernels/flow/field.h"

typedef struct {
    float x, y;
} FlowPoint;

typedef struct {
    float u, v;
    int32_t occluded;
} PointMotion;

/* How firmly the images hold a motion: moving it by (u, v) would add about xx uu + 2 xy uv + yy vv to the
 * squared differences, which now add up to `residual`. */
typedef struct {
    float xx, xy, yy, residual;
} Firmness;

/* A square of pixels: its mean motion, and the sum and the largest of its motions' lengths. */
typedef struct {
    Motion mean;
    float total_length, longest;
    Firmness firmness;
} FlowCell;
