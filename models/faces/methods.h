/* The ways to choose a subspace. Each waits for the stream, and returns its basis, one direction a row, in
 * scratch memory. */
#pragma once

#include "models/faces/rows.h"
#include "models/faces/settings.h"

/* The basis for samples whose mean is zero. They are the same afterwards, to rounding. */
Rows face_linear_basis(GpuStream *stream, const FaceSettings *settings, Rows samples, Subjects subjects);

/* The basis for a face's affinities to the samples, less their mean, given the samples' affinities to each
 * other, less that mean. */
Rows face_kernel_basis(GpuStream *stream, const FaceSettings *settings, Rows affinities, Subjects subjects);

/* The gamma of a Gaussian whose width is the root mean square distance between centred samples. Waits. */
float face_gaussian_gamma(GpuStream *stream, const float *squares, int count);
