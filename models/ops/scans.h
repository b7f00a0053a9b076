#pragma once

#include "gpu/stream.h"

enum { TRANSPOSED_BAND = 32 /* rows */ };

/* Transposes TRANSPOSED_BAND rows of an image of floats, or all of a lower one, into the columns from
 * `target` on. `height` is the whole image's. */
void band_transpose(GpuStream *stream, Image band, int height, float *target);
