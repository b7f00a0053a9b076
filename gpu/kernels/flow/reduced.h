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

/* A square of pixels: its mean motion, and the sum and the largest of its motions' lengths. */
typedef struct {
    Motion mean;
    float total_length, longest;
} FlowCell;
