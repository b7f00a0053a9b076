/* A trained projection from a face's features to a few coordinates. It never changes, and threads share it.
 */
#pragma once

#include "models/faces/methods.h"

enum { SUBSPACE_BUFFERS = 5 };

typedef struct Subspace {
    FaceSettings settings;
    int subjects, images; /* that it was trained on */
    int components;
    Rows mean;
    Rows basis; /* `components` rows, then zeros to fill a team's lanes */

    /* A kernel method projects a face's affinities to these centred samples. */
    Rows anchors, anchor_squares, mean_affinity;
    float gamma;

    /* Shrinkage LDA can take more subjects without training, while it has components to spare. */
    int spare_components;
    Growth growth;

    GpuBuffer buffers[SUBSPACE_BUFFERS];
    struct Subspace *trained; /* if this one is an extension: the owner of what it shares */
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

/* Returns a subspace that also tells apart new subjects with these mean features, which are overwritten.
 * Known faces keep their coordinates, followed by zeros. It needs spare components, and is to be released. */
Subspace *subspace_extend(GpuStream *stream, Subspace *subspace, Rows means);

/* Returns the coordinates in scratch memory. The features are overwritten. */
Rows subspace_project(GpuStream *stream, const Subspace *subspace, Rows features);

/* Whether coordinates are compared by their cosine. */
static inline bool subspace_is_angular(const Subspace *subspace) {
    return subspace->settings.method == FACE_SHRINKAGE_LDA;
}

size_t subspace_bytes(const Subspace *subspace);
Subspace *subspace_acquire(Subspace *subspace);
void subspace_release(Subspace *subspace);
