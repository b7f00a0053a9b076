/* Pictures of what a tracker sees. */
#pragma once

#include "models/track/target.h"

/* Fills `picture`, which has the frame's size. With one channel it gets each pixel's likelihood of being any
 * target's, and with three the frame and the targets' windows. */
void track_draw(GpuStream *stream, const TrackMethod *method, const Target *targets, int count, Image frame,
                Image picture);
