/* The correlation filter. It is confined to the target, and each frame changes it as little as will make it
 * respond rightly to that frame: spatial and temporal regularisation, as in Li's STRCF. */
#pragma once

#include "gpu/kernels/track/filter.h"
#include "gpu/stream.h"
#include "models/track/pose.h"

/* Element (x, y) of a response is for the target centred on the cell this much further each way. */
enum { FILTER_LAG = FILTER_SIDE / 2 };

/* One patch's meeting with a filter. */
typedef struct {
    const float *features; /* their spectrum */
    Product *product;
} Exposure;

typedef struct {
    Point place; /* where the target was in the patch, in cells from its centre */
    Point cells; /* its size */
    float zeal;  /* 1 to learn at the full rate */
} Lesson;

const float *filter_spectrum(GpuStream *stream, const float *filter);

/* Turns a map of features into its spectrum. */
void filter_transform_features(GpuStream *stream, float *features);

Exposure filter_expose(GpuStream *stream, const float *features, const float *spectrum);

/* MAP_CELLS times the response. */
const float *filter_response(GpuStream *stream, Exposure exposure);

/* Trains a zeroed filter on features with the target at their centre. In this and the next, `label` is room
 * that lasts until the stream waits. */
void filter_start(GpuStream *stream, float *filter, const float *features, Label *label, Point cells);

/* `exposure` was to this filter as it is now. */
void filter_learn(GpuStream *stream, float *filter, Exposure exposure, Label *label, Lesson lesson);
