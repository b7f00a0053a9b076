/* A frame as the flow estimator needs it, in one block of device memory. */
#pragma once

#include "gpu/kernels/flow/field.h"
#include "gpu/stream.h"

enum { MOST_LEVELS = 16 };

/* Level 0 is full size. Levels finer than `finest` have no texture. */
typedef struct {
    int finest, count;
    Level levels[MOST_LEVELS];
} Pyramid;

size_t pyramid_bytes(int width, int height, int finest);

/* Builds in `memory`, which has room for pyramid_bytes(), or in scratch memory if that is NULL. */
Pyramid pyramid_build(GpuStream *stream, Image frame, int finest, void *memory);
