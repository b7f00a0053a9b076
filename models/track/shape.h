/* Follows a target's size, aspect and rotation. gpu/kernels/track/shape.h has the method. */
#pragma once

#include "gpu/kernels/track/shape.h"
#include "models/track/patches.h"
#include "models/track/pose.h"

enum { SHAPE_FREQUENCIES = SHAPE_STEPS / 2 + 1 };

/* The filters' denominators. */
typedef struct {
    float power[SHAPE_AXES][SHAPE_FREQUENCIES];
} ShapeMemory;

/* One frame's work. It stays in place from shape_measure until the stream has waited for shape_remember. */
typedef struct {
    View views[SHAPE_SAMPLES];
    const float *samples;
    ShapeCorrelation correlations[SHAPE_AXES];
    float slides[SHAPE_AXES];
} ShapeWork;

void shape_measure(GpuStream *stream, ShapeWork *work, Frame frame, Pose pose, const float *templates);

/* After a wait: the pose that the samples suggest. */
Pose shape_estimate(ShapeWork *work, const ShapeMemory *memory, Pose pose);

/* Learns the samples, as seen from the pose that shape_estimate gave, if it was called. */
void shape_remember(GpuStream *stream, const ShapeWork *work, ShapeMemory *memory, float *templates,
                    float rate);
