/* Patches of a frame, and their features, in scratch memory. */
#pragma once

#include "gpu/kernels/track/view.h"
#include "gpu/stream.h"

/* A frame, and how to turn its samples into bytes. */
typedef struct {
    Image image;
    const Levels *levels;
} Frame;

/* Sets `levels` from what an upright close-up shows. */
void patches_measure_levels(GpuStream *stream, Image frame, View view, Levels *levels);

/* `count` patches of `side` pixels each way, a multiple of 32, one below the other. The views must last until
 * the stream waits. */
const PatchPixel *patches_sample(GpuStream *stream, Frame frame, const View *views, int count, int side);

/* For patches of `cells` cells each way. With `colours` a cell has CHANNELS features, and otherwise only its
 * DIRECTIONS. `taper`, unless NULL, is on the device, and has a gain for each row and column. */
float *patches_features(GpuStream *stream, const PatchPixel *patches, int count, int cells,
                        const CellColour *colours, const float *taper);
