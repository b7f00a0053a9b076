/* Brings stored portraits to the device as features, a page at a time. */
#pragma once

#include "models/faces/features.h"
#include "server/faces/roster.h"

typedef struct {
    FaceSettings settings;
    bool has_textures;
    FaceSamples rows; /* the result */
    GpuBuffer feature_buffer, texture_buffer;
} SampleSet;

/* Describes each entry of a draft that has no source, and gives it one: its row in the set, plus
 * `first_source`. An image that has been deleted meanwhile gets none. The set is to be cleared even after a
 * failure. */
Status samples_load(Request *request, const char *model, Roster *draft, int first_source, SampleSet *set);

/* Describes a whole draft for training, with textures if it needs them, and finishes the roster. */
Status samples_load_all(Request *request, const char *model, Roster *draft, SampleSet *set);

void samples_clear(SampleSet *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SampleSet, samples_clear)
