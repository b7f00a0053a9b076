/* A field in a few numbers: how much moves, how the camera moved, and what moves against it. */
#pragma once

#include "gpu/kernels/flow/reduced.h"

enum { MOST_MOVERS = 64 };

/* A field reduced to squares, in host memory. */
typedef struct {
    const FlowCell *cells;
    int side;          /* from summary_cell_side */
    int width, height; /* in pixels */
} CellField;

typedef struct {
    Rect box;
    int area;      /* in pixels */
    Motion motion; /* its mean, less the camera's */
} Mover;

typedef struct {
    float mean, largest; /* of the motions' lengths */
    double camera[2]
                 [3]; /* the affine map from the first frame to the second that most of the field follows */
    Motion camera_shift;       /* its motion at the frame's centre */
    float camera_share;        /* of the frame that follows it */
    Mover movers[MOST_MOVERS]; /* largest first */
    int mover_count;
} FlowSummary;

int summary_cell_side(int width, int height);

/* What differs from the camera's motion by over `threshold` pixels is moving. */
void flow_summarise(CellField field, float threshold, FlowSummary *summary);
