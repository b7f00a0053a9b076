/* Turns whatever was decoded into the form that a model works on. Alpha is ignored. */
#pragma once

#include "gpu/kernels/image/pixel.h"
#include "gpu/stream.h"

/* The gain that maps a depth's full range (0..1 for floats) to 0..255. */
static inline float depth_to_byte_gain(Depth depth) {
    static const float gains[] = {[DEPTH_U8] = 1, [DEPTH_U16] = 1.0F / 257, [DEPTH_F32] = 255};
    return gains[depth];
}

/* The levels, in scratch memory, that suit the range which an image uses; NULL for an 8-bit one. */
const Levels *image_levels(GpuStream *stream, Image source);

/* Returns the source itself if it has 8 bits, or else a copy by those levels in scratch memory. */
Image image_as_bytes(GpuStream *stream, Image source);

/* Writes `gain` times each pixel's grey value. */
void image_to_grey(GpuStream *stream, Image source, float gain, float *target);

/* Returns the source itself if it is 8-bit RGB already, or else a copy in scratch memory. */
Image image_as_rgb8(GpuStream *stream, Image source);
