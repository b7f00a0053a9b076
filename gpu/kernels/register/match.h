/* What the measuring kernels hand to the fit. Both images have been resampled onto one grid by the current
 * estimate of the transform, and everything is in that grid's pixels. */
#pragma once

#include "gpu/kernels/image/projection.h"

enum { BLOCK_SIDE = 16, MOST_REACH = 6, MOST_BLOCKS = 1024 };

typedef struct {
    Vec2 at;          /* in a; NaN if nothing could be measured here */
    Vec2 shift;       /* from there to the same spot in b */
    float xx, xy, yy; /* the inverse of the shift's covariance, up to a common factor; zeros for no match */
} Match;

KERNEL_FN Match no_measurement(void) {
    const Match none = {{NAN, NAN}, {0, 0}, 0, 0, 0};
    return none;
}

KERNEL_FN bool match_found(const Match *match) {
    return match->xx + match->yy > 0;
}

typedef enum { COST_NCC, COST_SAD } BlockCost;
