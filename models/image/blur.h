/* Gaussian blur, with the border mirrored as in OpenCV. */
#pragma once

#include "gpu/stream.h"

/* Blurs a plane of floats with a filter of 2 radius + 1 taps. `target` may be `source`. Radii of 3 and 6 are
 * the fastest on the CPU. */
void plane_blur(GpuStream *stream, const float *source, int width, int height, float sigma, int radius,
                float *target);
