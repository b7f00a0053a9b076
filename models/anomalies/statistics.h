/* The host's share of the RX detector. */
#pragma once

#include "gpu/kernels/anomalies/background.h"

/* From the triangle of sums of pixels less `whitening->mean`. Bands that are constant, or that follow from
 * the others, add nothing to the rank: the scores are those of the covariance's pseudo-inverse. */
void whitening_from_moments(const double *sums, Whitening *whitening);

/* The value that a chi-squared variable exceeds with probability `tail`. */
double chi_squared_threshold(int freedoms, double tail);

/* Outliers that touch, also at a corner. */
typedef struct {
    Rect box;
    int pixels;
    Outlier peak;
} Anomaly;

/* Returns the number of anomalies, highest score first. It sorts `outliers`. `parents` is work space, and
 * both it and `anomalies` have room for `count`. */
int group_outliers(Outlier *outliers, int count, int width, int *parents, Anomaly *anomalies);
