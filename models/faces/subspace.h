/* A trained projection from a face's features to a few coordinates. It never changes, and threads share it. */
#pragma once

#include "models/faces/rows.h"
#include "models/faces/settings.h"

enum { SUBSPACE_BUFFERS = 5 };

typedef struct {
    FaceSettings settings;
    int subjects, images; /* that it was trained on */
    int components;
    Rows mean;
    Rows basis; /* `components` rows, then zeros to fill a team's lanes */

    /* A kernel method projects a face's affinities to these centred samples. */
    Rows anchors, anchor_squares, mean_affinity;
    float gamma;

    GpuBuffer buffers[SUBSPACE_BUFFERS];
} Subspace;

/* The most images that a model with these settings can be trained on. */
int subspace_most_images(const FaceSettings *settings);
Status subspace_refuse_size(Problem *problem);

/* Rough needs of training on so many images: seconds on one CPU core, and bytes of device memory. */
double face_training_cost(const FaceSettings *settings, int images);
double face_training_bytes(const FaceSettings *settings, int images);

/* Trains on `features`, which are overwritten, and returns their coordinates in scratch memory. Check the
 * stream's status; the subspace is to be released either way. */
Subspace *subspace_train(GpuStream *stream, const FaceSettings *settings, Rows features, Subjects subjects,
                         Rows *coordinates);

/* Returns the coordinates in scratch memory. The features are overwritten. */
Rows subspace_project(GpuStream *stream, const Subspace *subspace, Rows features);

/* Whether coordinates have unit length, and are compared by their cosine. */
static inline bool subspace_is_angular(const Subspace *subspace) {
    return subspace->settings.method == FACE_SHRINKAGE_LDA;
}

size_t subspace_bytes(const Subspace *subspace);
Subspace *subspace_acquire(Subspace *subspace);
void subspace_release(Subspace *subspace);
