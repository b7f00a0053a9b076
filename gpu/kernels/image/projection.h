/* Maps between image planes. Whole numbers are pixel centres. */
#pragma once

#include "gpu/kernel.h"

typedef struct {
    float x, y;
} Vec2;

/* A 3 x 3 matrix, by rows, whose last row is positive at the points in front of the horizon. */
typedef struct {
    float m[9];
} Homography;

/* Radial distortion by the division model. A pixel at distance r from the centre, in units of `radius`, would
 * lie at r / (1 + k r^2) in an ideal camera, so barrel distortion has a negative k. All zeros is no lens. */
typedef struct {
    float k;
    Vec2 centre;
    float radius;
} Lens;

/* Where a target's pixel lies in a source: first the homography, then the source's lens. */
typedef struct {
    Homography homography;
    Lens lens;
} Projection;

/* A point beyond the horizon becomes NaN. */
KERNEL_FN Vec2 homography_apply(const Homography *homography, float x, float y) {
    const float *m = homography->m;
    const float depth = m[6] * x + m[7] * y + m[8], scale = depth > 0 ? 1 / depth : NAN;
    const Vec2 mapped = {(m[0] * x + m[1] * y + m[2]) * scale, (m[3] * x + m[4] * y + m[5]) * scale};
    return mapped;
}

/* k r^2 at a point. */
KERNEL_FN float lens_bend(const Lens *lens, Vec2 point) {
    const float x = point.x - lens->centre.x, y = point.y - lens->centre.y;
    return (x * x + y * y) * (lens->k / max_f(lens->radius * lens->radius, 1));
}

/* Moves a point away from the centre by `share` of its distance. */
KERNEL_FN Vec2 lens_push(const Lens *lens, Vec2 point, float share) {
    const Vec2 moved = {point.x + share * (point.x - lens->centre.x),
                        point.y + share * (point.y - lens->centre.y)};
    return moved;
}

KERNEL_FN Vec2 lens_correct(const Lens *lens, Vec2 pixel) {
    return lens_push(lens, pixel, 1 / (1 + lens_bend(lens, pixel)) - 1);
}

/* The inverse of lens_correct. NaN where the lens shows nothing. */
KERNEL_FN Vec2 lens_distort(const Lens *lens, Vec2 ideal) {
    return lens_push(lens, ideal, 2 / (1 + sqrtf(1 - 4 * lens_bend(lens, ideal))) - 1);
}

KERNEL_FN Vec2 projection_apply(const Projection *projection, float x, float y) {
    const Vec2 ideal = homography_apply(&projection->homography, x, y);
    return projection->lens.k == 0 ? ideal : lens_distort(&projection->lens, ideal);
}
