/* The job that registers one pair of images, and may draw the result. */
#pragma once

#include "models/job.h"
#include "models/register/register.h"

typedef enum { DRAW_NOTHING, DRAW_WARPED, DRAW_OVERLAY } PairDrawing;

/* Its images are a, b, and then their masks. */
typedef struct {
    Job job;
    RegisterOptions options;
    bool has_alpha[2];
    int masks[2];      /* the index of each image's mask, or 0 for none */
    PointPair *points; /* optional, with room for MOST_BLOCKS */
    PairDrawing drawing;
    Raster picture; /* for a drawing: host memory of b's size, with a's bands or as 8-bit RGB */
    Registration result;
} PairJob;

extern const JobKind PAIR_JOB;
