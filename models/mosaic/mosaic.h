/* A mosaic: frames of one camera, each registered against all that came before and drawn on one canvas. */
#pragma once

#include "models/mosaic/canvas.h"
#include "models/register/register.h"

enum { MOSAIC_MOST_FRAMES = 1000 };

typedef struct {
    RegisterOptions options;
    float lens_k;
    Canvas canvas;
    int count;
    Matrix poses[MOSAIC_MOST_FRAMES]; /* from each frame's ideal coordinates to the first's */
} Mosaic;

typedef enum {
    PLACE_BY_SEARCH,
    PLACE_NEAR_HINT, /* searches only if it is not there */
    PLACE_AT_HINT,   /* draws it there unasked */
} Placing;

/* One frame on its way into a mosaic. */
typedef struct {
    Mosaic *mosaic;
    Frame frame;
    Placing placing;
    Matrix hint;
    Registration result; /* against the first frame's coordinates */
    Problem problem;     /* a refusal, which leaves the mosaic as it was */
} Addition;

/* Adds frames to distinct mosaics, and waits. If the stream runs out of memory, none of them has changed. */
Status mosaics_add(GpuStream *stream, Addition *additions, int count);

/* What pairs that were registered with `fit_lens` say about their camera's lens. Returns false, with a term
 * of 0, if they have not moved enough to tell. */
bool lens_from_pairs(const Registration *results, int count, Image frame, float *lens_k);
