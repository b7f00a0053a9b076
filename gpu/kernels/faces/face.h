/* A face found in an image. */
#pragma once

enum { FACE_LANDMARKS = 5 };

/* Whole numbers are pixel corners. */
typedef struct {
    float x, y;
} FacePoint;

typedef struct {
    float x, y, width, height;
    float score;
    /* The eyes, the tip of the nose and the corners of the mouth; of a pair, the image's left comes first. */
    FacePoint landmarks[FACE_LANDMARKS];
} Face;
