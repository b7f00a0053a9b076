/* A gallery as the device holds it: a subspace, and the coordinates of each face, with those of a subject
 * adjacent. It never changes, so searches need no lock; a change to the gallery makes another. */
#pragma once

#include "models/faces/features.h"
#include "models/faces/subspace.h"

enum { FACE_MOST_CANDIDATES = 100 };

typedef struct {
    Subspace *subspace;
    int subjects;
    int *starts; /* on the host: subject s has rows [starts[s], starts[s + 1]) */
    Rows coordinates, textures;
    GpuBuffer coordinate_buffer, texture_buffer, start_buffer;
    GpuBuffer square_buffer; /* in an angular subspace, each row's squared length */
} FaceIndex;

typedef struct {
    int subject, row;
    float distance, similarity;
} FaceCandidate;

typedef struct {
    int top;                   /* candidates wanted, at most FACE_MOST_CANDIDATES */
    int claimed;               /* a subject to report in `claim`, whatever their rank */
    FaceCandidate *candidates; /* best first; as many as `top`, or as there are subjects */
    FaceCandidate claim;
} FaceQuery;

/* Whether the samples of a gallery with so many subjects need textures. */
bool face_index_needs_textures(int subjects);

/* Each of these waits. On failure the index is empty. The samples' features are overwritten. */

Status face_index_train(GpuStream *stream, const FaceSettings *settings, FaceSamples samples,
                        const int *starts, int subjects, FaceIndex *index);

/* Makes an index in the subspace of `old`, or an extension of it. Its row i is row sources[i] of `old`, or,
 * counting on past the last of those, of `added`. */
Status face_index_update(GpuStream *stream, const FaceIndex *old, FaceSamples added, const int *sources,
                         const int *starts, int subjects, FaceIndex *index);

/* Answers queries[i] for row i of the probes. */
Status face_index_search(GpuStream *stream, const FaceIndex *index, FaceSamples probes, FaceQuery *queries);

static inline bool face_index_has_textures(const FaceIndex *index) {
    return index->textures.columns > 0;
}

/* The device memory that it holds, and the part that a search reads. */
size_t face_index_bytes(const FaceIndex *index);
size_t face_index_searched_bytes(const FaceIndex *index);

void face_index_free(FaceIndex *index);
