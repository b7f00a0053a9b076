/* From the homography that the rounds find to the model that was asked for. */
#pragma once

#include "models/register/rounds.h"

/* The matrix of that model which best explains the attempt's last round. The round's normal equations say how
 * much each departure from the homography costs, so this equals fitting the model to its measurements. */
Matrix nearest_of_model(const Attempt *attempt, TransformModel model);

/* The part of a change of the lens term by 1 that no homography can make up for: a root-mean-square distance
 * in a's pixels. It is 0 unless the lens was fitted, and near 0 if the images differ only by a turn about the
 * centre. */
double lens_leverage(const Attempt *attempt);
