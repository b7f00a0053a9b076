/* Principal axes, from the eigenvectors of the smaller of the Gram and scatter matrices. These functions wait
 * for the stream, and return no axes if it has failed. */
#pragma once

#include "models/faces/rows.h"

typedef struct {
    Rows axes;      /* orthonormal, the longest first */
    float *squares; /* on the host: the sum of squares along each axis */
} Principal;

/* How many axes to keep: at most `most`, and no more than hold `share` of the sum of squares. Axes at
 * rounding level are always dropped. */
typedef struct {
    int most;
    double share;
    float least_squares; /* axes with no more than this are dropped too */
} AxisLimit;

/* The leading eigenvectors and eigenvalues of a symmetric matrix, which is overwritten. */
Principal principal_of_matrix(GpuStream *stream, Rows matrix, AxisLimit limit);

/* The axes of samples about the origin. */
Principal principal_of_samples(GpuStream *stream, Rows samples, AxisLimit limit);

/* The axes, each divided by the root of its sum of squares. */
Rows principal_whitener(GpuStream *stream, Principal principal);

/* The sum of squares along all the axes. */
double principal_total(Principal principal);

/* A column of (squares / floor + 1)^power + offset, with a number for each axis. */
Rows principal_gains(GpuStream *stream, Principal principal, float floor, float power, float offset);
