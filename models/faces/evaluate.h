/* Cross-validation: how well a gallery's own faces are recognised by models that were trained without them.
 */
#pragma once

#include "models/faces/index.h"

typedef struct {
    const FaceSettings *settings;
    FaceSamples samples;
    const int *starts; /* on the host: subject s has rows [starts[s], starts[s + 1]) */
    int subjects;
    int folds;
    FaceCandidate *best; /* the result: for each row that a fold has held out, its best candidate */
} CrossValidation;

/* Holds out one fold of each subject's rows, trains on the rest, looks the held rows up, and waits. A
 * subject's only row is never held out, so every subject is in every model. */
Status face_validate_fold(GpuStream *stream, const CrossValidation *validation, int fold);
