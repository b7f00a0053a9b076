/* The ways to choose a subspace. Each waits for the stream, and returns its basis, one direction a row, in
 * scratch memory. */
#pragma once

#include "models/faces/rows.h"
#include "models/faces/settings.h"

/* The symmetric map x + B'GBx, for orthonormal rows B and a diagonal G. With no axes it is the identity. */
typedef struct {
    Rows axes;
    Rows gains; /* one row */
} Whitening;

/* The basis for samples whose mean is zero. They are the same afterwards, to rounding. Shrinkage LDA also gives
 * its whitening, in scratch memory. */
Rows face_linear_basis(GpuStream *stream, const FaceSettings *settings, Rows samples, Subjects subjects,
                       Whitening *whitening);

/* At most `most` directions to add to a basis of shrinkage LDA, so that it spans further subjects' centred means. */
Rows face_further_basis(GpuStream *stream, Whitening whitening, Rows basis, Rows means, int most);

/* The basis for a face's affinities to the samples, less their mean, given the samples' affinities to each
 * other, less that mean. */
Rows face_kernel_basis(GpuStream *stream, const FaceSettings *settings, Rows affinities, Subjects subjects);

/* The gamma of a Gaussian whose width is the root mean square distance between centred samples. Waits. */
float face_gaussian_gamma(GpuStream *stream, const float *squares, int count);
