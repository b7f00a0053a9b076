/* Resizing: the exact area mean along an axis that shrinks (OpenCV's INTER_AREA), and bilinear along one that
 * grows (INTER_LINEAR). */
#pragma once

#include "gpu/stream.h"

/* Fills `target`, of any size and depth, with `gain` times the source. A target of one channel gets the grey
 * value. Any other has the source's channels, or, from more than three, the first of them. */
void image_resize(GpuStream *stream, Image source, float gain, Image target);
