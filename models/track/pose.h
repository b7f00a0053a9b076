/* Where a target is, and the patches that show it. Coordinates are a box's: pixel (0, 0) spans 0 to 1. */
#pragma once

#include "gpu/kernels/track/view.h"

typedef struct {
    float x, y;
} Point;

typedef struct {
    Point centre;
    float width, height;
    float angle; /* radians, clockwise */
} Pose;

static inline Point point_plus(Point point, float times, Point step) {
    return (Point){point.x + times * step.x, point.y + times * step.y};
}

static inline Point point_minus(Point a, Point b) {
    return point_plus(a, -1, b);
}

static inline float point_distance(Point a, Point b) {
    return sqrtf((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

static inline float pose_size(Pose pose) {
    return sqrtf(pose.width * pose.height);
}

/* A patch in which the target spans `span` pixels and has its centre at (middle, middle). */
static inline View pose_view(Pose pose, Point span, float middle) {
    const float cosine = cosf(pose.angle), sine = sinf(pose.angle);
    const float across = pose.width / span.x, down = pose.height / span.y;
    const Point u = {across * cosine, across * sine}, v = {-down * sine, down * cosine};
    return (View){pose.centre.x - 0.5F - middle * (u.x + v.x),
                  pose.centre.y - 0.5F - middle * (u.y + v.y),
                  u.x,
                  u.y,
                  v.x,
                  v.y};
}

/* The step in the frame that is (i, j) pixels in the patch. */
static inline Point view_step(View view, float i, float j) {
    return (Point){i * view.ux + j * view.vx, i * view.uy + j * view.vy};
}

/* The inverse of view_step. */
static inline Point view_pixels(View view, Point step) {
    const float scale = 1 / (view.ux * view.vy - view.uy * view.vx);
    return (Point){scale * (step.x * view.vy - step.y * view.vx),
                   scale * (step.y * view.ux - step.x * view.uy)};
}
