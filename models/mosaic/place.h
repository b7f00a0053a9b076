/* Finds where frames belong in their mosaics.
 *
 * The search needs two pictures of like size, so it compares a frame with views: what an earlier frame's
 * camera would see of the canvas now. The last frame's view comes first, then views spread over the rest. The
 * rough place is then refined against the canvas itself, and so against every frame that it overlaps. */
#pragma once

#include "models/mosaic/mosaic.h"

/* Fills in the result of each addition that has no problem, and waits. */
Status place_frames(GpuStream *stream, Addition *additions, int count);
