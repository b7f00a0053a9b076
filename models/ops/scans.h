#pragma once

#include "gpu/stream.h"

/* Swaps the axes of an image of floats. */
Image image_transposed(GpuStream *stream, Image source, float *target);
