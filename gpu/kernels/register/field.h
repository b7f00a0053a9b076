/* What images are compared by: the gradient g as a complex number, squared and divided by |g|^2 + softness.
 * Doubling the angle hides inverted contrast, and the division hides gain and gamma. */
#pragma once

#include "gpu/kernels/image/sampling.h"

/* The softness, as a share of the squared mean length of the gradients around. */
#define FIELD_SOFTNESS 0.4F

KERNEL_FN float squared_length(Vec2 vector) {
    return vector.x * vector.x + vector.y * vector.y;
}

/* Central differences. Zero beside a hole, and where they are only the rounding of a flat image. */
KERNEL_FN Vec2 gradient_at(const float *centre, int stride) {
    const Vec2 gradient = {centre[1] - centre[-1], centre[stride] - centre[-stride]};
    const float rounding = 1e-6F * centre[0];
    const bool real = squared_length(gradient) > rounding * rounding;
    const Vec2 kept = {real ? gradient.x : 0, real ? gradient.y : 0};
    return kept;
}

KERNEL_FN Vec2 doubled_angle(Vec2 gradient, float mean_length) {
    const float least = 1e-30F;
    const float scale = 1 / (squared_length(gradient) + FIELD_SOFTNESS * mean_length * mean_length + least);
    const Vec2 field = {(gradient.x * gradient.x - gradient.y * gradient.y) * scale,
                        2 * gradient.x * gradient.y * scale};
    return field;
}

/* Where the parabola through three evenly spaced values peaks, relative to the middle one. */
KERNEL_FN float parabola_peak(float before, float middle, float after) {
    const float curvature = 2 * middle - before - after;
    return curvature > 0 ? clamp_f(0.5F * (after - before) / curvature, -0.5F, 0.5F) : 0;
}
