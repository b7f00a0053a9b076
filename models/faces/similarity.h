/* How sure a match is, on a scale from 0 to 1 where FACE_USUAL_THRESHOLD divides members from strangers. */
#pragma once

#include "gpu/kernels/faces/search.h"
#include "models/faces/index.h"

/* A match is measured against this many runners-up. */
enum { FACE_RIVALS = 5 };

typedef struct {
    Standing standing;
    int count;
    Neighbour nearest[FACE_MOST_CANDIDATES];
} Ranking;

/* How far a gallery of so many subjects relies on textures rather than on its subspace, from 1 down to 0. */
float face_texture_trust(int subjects);

float face_similarity(const FaceIndex *index, const Ranking *ranking, Neighbour neighbour);

/* For two faces alone, from the correlation of their textures. */
float face_pair_similarity(float correlation);
