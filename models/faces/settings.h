/* What a face model is made with. */
#pragma once

#include <stdbool.h>

typedef enum { FACE_PHOTO, FACE_CROP } FaceInput;

typedef enum { FACE_PIXELS, FACE_GABOR } FaceFeatures;

typedef enum {
    FACE_EIGENFACES,
    FACE_FISHERFACES,
    FACE_LAPLACIANFACES,
    FACE_KERNEL_EIGENFACES,
    FACE_KERNEL_FISHERFACES,
    FACE_KERNEL_LAPLACIANFACES,
    FACE_SHRINKAGE_LDA,
} FaceMethod;

enum { FACE_LEAST_SIDE = 8, FACE_MOST_SIDE = 256, FACE_USUAL_COMPONENTS = 512, FACE_MOST_COMPONENTS = 8192 };

/* The similarity at which a model names a face, unless it is told otherwise. */
#define FACE_USUAL_THRESHOLD 0.6

typedef struct {
    FaceInput input;
    FaceFeatures features;
    FaceMethod method;
    int width, height; /* of pixel features */
    double components; /* the most to keep; below 1, a share of the variance */
} FaceSettings;

static inline bool face_method_has_kernel(FaceMethod method) {
    return method >= FACE_KERNEL_EIGENFACES && method <= FACE_KERNEL_LAPLACIANFACES;
}

/* The method that a kernel form applies in its feature space. */
static inline FaceMethod face_method_linear_form(FaceMethod method) {
    return face_method_has_kernel(method) ? (FaceMethod)(method - FACE_KERNEL_EIGENFACES) : method;
}
