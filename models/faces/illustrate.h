/* Pictures of a subspace whose method is linear and whose features are pixels. Each target is 8-bit grey in
 * host memory, and is complete after the next wait. */
#pragma once

#include "models/faces/subspace.h"

/* These two have the size of the features. */
void face_draw_mean(GpuStream *stream, const Subspace *subspace, Image target);

/* The portrait as the first `components` eigenfaces give it back. */
void face_draw_reconstruction(GpuStream *stream, const Subspace *subspace, Image portrait, int components,
                              Image target);

/* Tiles the target, row by row, with `count` directions from `first` on. Zero is mid-grey, and each is
 * stretched to the full range. Waits. */
void face_draw_basis(GpuStream *stream, const Subspace *subspace, int first, int count, Image target);
