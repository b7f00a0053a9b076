/* A tracked target, and what a tracking method does with a batch of them. */
#pragma once

#include "gpu/stream.h"

typedef struct {
    float x, y, width, height;
} Box;

/* As OpenCV's RotatedRect: `angle` is in degrees, clockwise, from upright. */
typedef struct {
    float cx, cy, width, height, angle;
} Ellipse;

/* What is known of a target after a frame. Sessions store it as it is. */
typedef struct {
    int32_t id, lost;
    float confidence;
    Box window;
    Ellipse ellipse;
    float first_density; /* the mean back-projection in the first window */
} Sighting;

typedef struct {
    Sighting sighting;
    GpuBuffer appearance; /* the method's model of the target */
} Target;

/* One target and one frame. */
typedef struct {
    Target *target;
    Image frame;   /* 8-bit RGB, on the device */
    bool starting; /* learn the target from its window, rather than look for it */
} TargetStep;

typedef struct {
    const char *name;
    size_t appearance_bytes;
    double cost; /* rough seconds a step on one CPU core */
    /* Waits for the steps, and changes the sightings only if it succeeds. */
    Status (*run)(GpuStream *stream, const TargetStep *steps, int count);
} TrackMethod;

extern const TrackMethod CLASSIC_CAMSHIFT, CLASSIC_MEANSHIFT;
