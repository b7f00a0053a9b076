/* The ways to choose a subspace. Each waits for the stream, and returns its basis, one direction a row, in
 * scratch memory. */
#pragma once

#include "models/faces/settings.h"
#include "models/faces/whitening.h"

/* What shrinkage LDA has to remember in order to take further subjects without training again. */
typedef struct {
    Whitening whitening;
    float floor;    /* what is added to an axis's sum of squares before its stretch is worked out */
    Rows unstretch; /* a column: for each direction, the inverse of its stretch */
} Growth;

/* The basis for samples whose mean is zero. They are the same afterwards, to rounding. Shrinkage LDA also
 * fills in `growth`, in scratch memory. */
Rows face_linear_basis(GpuStream *stream, const FaceSettings *settings, Rows samples, Subjects subjects,
                       Growth *growth);

/* A basis of shrinkage LDA, followed by at most `most` directions that make it span further subjects' centred
 * means. It replaces growth->unstretch. */
Rows face_grown_basis(GpuStream *stream, Rows basis, Rows means, int most, Growth *growth);

/* The basis for a face's affinities to the samples, less their mean, given the samples' affinities to each
 * other, less that mean. */
Rows face_kernel_basis(GpuStream *stream, const FaceSettings *settings, Rows affinities, Subjects subjects);

/* The gamma of a Gaussian whose width is the root mean square distance between centred samples. Waits. */
float face_gaussian_gamma(GpuStream *stream, const float *squares, int count);
