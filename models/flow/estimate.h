/* Dense Inverse Search (Kroeger, Timofte, Dai and Van Gool, 2016), run in both directions at once so that
 * each checks the other. From the top of the pyramids down, every level takes these steps:
 *
 *   search    patches find their motion, starting from the level above
 *   densify   pixels blend the patches around them
 *   check     pixels whose motion leads there and back are trusted
 *   mend      medians spread trusted motion over like colours
 *   refine    a variational solver brings the field to sub-pixel agreement
 */
#pragma once

#include "models/flow/pyramid.h"
#include "models/flow/settings.h"

/* In scratch memory. */
typedef struct {
    MotionField forward;  /* full size: pixel (x, y) of a went to (x + u, y + v) in b */
    MotionField backward; /* the same from b to a, if asked for */
} Flow;

/* The pyramids are of one size, and laid out for settings->finest_level. Unless it is NULL, `agreement` is
 * device memory that gets the share of the frames that matches closely in both directions. */
Flow flow_estimate(GpuStream *stream, const FlowSettings *settings, const Pyramid *a, const Pyramid *b,
                   bool both_ways, float *agreement);
