/* Finds the faces in photos. */
#pragma once

#include "gpu/kernels/faces/face.h"
#include "models/faces/yunet.h"
#include "models/job.h"

enum {
    DETECT_MOST_FACES = 500,
    DETECT_USUAL_SIDE = 1920,
    DETECT_MOST_SIDE = 4096,
};

#define DETECT_USUAL_SCORE 0.7F
#define DETECT_LEAST_SCORE 0.05F /* below this, most of an image is a face */

typedef struct {
    float least_score;
    int longest_side; /* a larger photo is searched at this size */
} DetectOptions;

typedef struct {
    Image image; /* in device memory */
    DetectOptions options;
    int most_faces; /* the best-scoring are kept */
    Face *faces;    /* the caller's, with room for `most_faces` */
    int count;
} FaceSearch;

/* Runs the searches together, and waits. Faces come largest first, their boxes clipped to the image. */
Status face_detect(GpuStream *stream, const YunetWeights *weights, FaceSearch *searches, int count);

/* Rough seconds on one CPU core. */
double face_detect_cost(int width, int height, DetectOptions options);
