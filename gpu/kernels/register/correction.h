/* What a fit finds: the small homography that is still needed on top of the current estimate.
 *
 * It acts on the grid's points after they are centred and scaled to about -1..1, and is the identity plus
 * `terms` in its first eight entries, so the first six make an affine map. The ninth term changes the lens.
 */
#pragma once

#include "gpu/kernels/register/field.h"
#include "gpu/kernels/register/match.h"

enum { AFFINE_TERMS = 6, HOMOGRAPHY_TERMS = 8, LENS_TERM = 8, ALL_TERMS = 9 };

typedef struct {
    float terms[ALL_TERMS];
} Correction;

typedef struct {
    Vec2 centre;
    float radius;
} UnitFrame;

KERNEL_FN Vec2 to_unit_frame(UnitFrame frame, Vec2 point) {
    const Vec2 unit = {(point.x - frame.centre.x) / frame.radius, (point.y - frame.centre.y) / frame.radius};
    return unit;
}

/* How far the correction's homography moves a point, in the unit frame. */
KERNEL_FN Vec2 correction_shift(const Correction *correction, Vec2 at) {
    const float *t = correction->terms;
    const float tilt = t[6] * at.x + t[7] * at.y;
    const Vec2 shift = {(t[0] * at.x + t[1] * at.y + t[2] - tilt * at.x) / (1 + tilt),
                        (t[3] * at.x + t[4] * at.y + t[5] - tilt * at.y) / (1 + tilt)};
    return shift;
}

/* The normal equations are a lower triangle, row by row, whose last row is the right-hand side. */
enum { NORMAL_ENTRIES = (ALL_TERMS + 1) * (ALL_TERMS + 2) / 2 };

KERNEL_FN int normal_entry(int row, int column) {
    return row * (row + 1) / 2 + column;
}

typedef struct {
    Correction correction;
    float normal[NORMAL_ENTRIES];  /* of the last step: how firmly the matches hold each term */
    int measured, found, agreeing; /* matches: looked for, found anywhere, and found where the fit says */
} FitResult;
