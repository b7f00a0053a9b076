/* From portraits (see portrait.h) to the numbers that describe them. */
#pragma once

#include "models/faces/rows.h"
#include "models/faces/settings.h"

/* Faces as a model takes them, one a row. */
typedef struct {
    Rows features;
    /* Gabor features, centred and of unit length, so that a dot product is a correlation. They decide who is
     * a stranger in a small gallery. Without columns where they are not needed. */
    Rows textures;
} FaceSamples;

int face_feature_count(const FaceSettings *settings);
int face_texture_count(void);

/* Samples in scratch memory, for face_describe to fill. */
FaceSamples face_samples_scratch(GpuStream *stream, const FaceSettings *settings, int count, bool textures);

static inline FaceSamples face_samples_part(FaceSamples samples, int first, int count) {
    return (FaceSamples){rows_part(samples.features, first, count),
                         rows_part(samples.textures, first, count)};
}

/* Fills each row of `samples` from the portrait of that number. */
void face_describe(GpuStream *stream, const FaceSettings *settings, const Image *portraits,
                   FaceSamples samples);
