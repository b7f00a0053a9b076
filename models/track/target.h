/* A tracked target, and what a tracking method does with a batch of them. */
#pragma once

#include "gpu/stream.h"
#include "models/track/shape.h"
#include "models/track/trail.h"

typedef struct {
    float x, y, width, height;
} Box;

enum { LEAST_TARGET_SIDE = 2 };

static inline float box_area(Box box) {
    return box.width * box.height;
}

/* It has no area if they do not meet. */
static inline Box box_intersect(Box a, Box b) {
    const float x = max_f(a.x, b.x), y = max_f(a.y, b.y);
    return (Box){x, y, max_f(min_f(a.x + a.width, b.x + b.width) - x, 0),
                 max_f(min_f(a.y + a.height, b.y + b.height) - y, 0)};
}

/* The whole pixels of a window, of which there is always at least one. */
static inline Rect box_pixels(Box window, Image frame) {
    const int x = (int)clamp_f(rintf(window.x), 0, (float)frame.width - 1);
    const int y = (int)clamp_f(rintf(window.y), 0, (float)frame.height - 1);
    return (Rect){x, y, (int)clamp_f(rintf(window.width), 1, (float)(frame.width - x)),
                  (int)clamp_f(rintf(window.height), 1, (float)(frame.height - y))};
}

/* As OpenCV's RotatedRect: `angle` is in degrees, clockwise, from upright. */
typedef struct {
    float cx, cy, width, height, angle;
} Ellipse;

/* How a target usually looks, to measure a frame against. */
typedef struct {
    Point cells; /* its size in a probe's map */
    Point first_size;
    float response, contrast; /* running means of its peak's */
    Point first_peak;         /* where colour alone placed it in the first frame, in cells */
    Point colour_centre;      /* of its colours in the first close-up */
    Point colour_spread;      /* their variances there */
    float density;            /* for the classic methods: the mean back-projection in the first window */
    ShapeMemory shape;
} Norms;

/* What is known of a target after a frame. Sessions store it as it is. */
typedef struct {
    int32_t id, lost, recovered;
    float confidence;
    Box window;
    Ellipse ellipse;
    Trail trail;
    Norms norms;
    int32_t next_tile; /* of the search through the whole frame */
} Sighting;

typedef struct {
    Sighting sighting;
    GpuBuffer appearance; /* the method's model of the target */
    bool starting;        /* the next job learns it from its window, rather than looks for it */
    const void *load;     /* in host memory: an appearance for the next job to take first, or NULL */
    void *save;           /* in host memory: where the next job leaves its appearance, or NULL */
} Target;

/* One target and one frame. */
typedef struct {
    Target *target;
    Image frame; /* on the device */
    int elapsed; /* frames since the last; 0 to learn the target from its window, rather than look for it */
} TargetStep;

typedef struct {
    const char *name;
    size_t appearance_bytes;
    double cost;  /* rough seconds a step on one CPU core */
    bool classic; /* its frames are 8-bit RGB, and its appearances never change */
    /* Waits for the steps, and changes the sightings only if it succeeds. */
    Status (*run)(GpuStream *stream, const TargetStep *steps, int count);
    /* Raises each byte of `map`, which has the frame's size, to the likelihood that its pixel is the
     * target's. */
    void (*back_project)(GpuStream *stream, const Target *target, Image frame, uint8_t *map);
} TrackMethod;

extern const TrackMethod FUSED, CAMSHIFT, CLASSIC_CAMSHIFT, CLASSIC_MEANSHIFT;
