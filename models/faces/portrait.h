/* A portrait is what a gallery stores of a face, and what features are taken from: 8 bits, grey or RGB. From
 * a photo it is the face turned upright, with its landmarks in standard places and a margin. From a crop it
 * is the crop itself, shrunk if need be. */
#pragma once

#include "models/faces/detect.h"

enum { PORTRAIT_SIDE = 160 };

typedef struct {
    Image photo; /* in device memory */
    const Face *face;
} FaceInPhoto;

/* Aligns the faces, and waits. The portraits are in scratch memory, and complete after the next wait. */
Status portraits_of_faces(GpuStream *stream, const YunetWeights *weights, const FaceInPhoto *faces, int count,
                          Image *portraits);

Image portrait_of_crop(GpuStream *stream, Image crop);

/* The part of a photo's portrait from brow to chin, without hair or background. */
Image portrait_inner_face(GpuStream *stream, Image portrait);
