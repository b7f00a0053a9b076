/* The job that reads faces in images. It goes as far along one path as its kind asks: find the faces, cut
 * their portraits, describe them, and look them up. */
#pragma once

#include "models/faces/detect.h"
#include "models/faces/index.h"

/* What was read in one image. */
typedef struct {
    int count;
    Face *faces;         /* largest first; a crop is one face, without landmarks */
    FaceQuery *queries;  /* FACE_IDENTIFY_JOB: one for each face */
    Image portrait;      /* FACE_PORTRAIT_JOB: in host memory, if there is exactly one face */
    float *similarities; /* FACE_COMPARE_JOB, in the second image: of each face to the first's largest */
} FaceReading;

typedef struct {
    Job job;
    FaceInput input;
    const YunetWeights *weights; /* for photos; on the job's device */
    DetectOptions detect;
    int limit; /* the most faces to read in an image: the largest */

    const FaceIndex *index; /* for FACE_IDENTIFY_JOB; on the job's device */
    int top, claimed;       /* as in FaceQuery */

    FaceReading *readings; /* the result, one for each image; free it with face_job_clear */
    int reading_count;
} FaceJob;

extern const JobKind FACE_DETECT_JOB, FACE_PORTRAIT_JOB, FACE_IDENTIFY_JOB, FACE_COMPARE_JOB;

/* Sets the job's kind, group and cost from its options. Then add the cost of each image, which needs no
 * pixels. */
void face_job_prepare(FaceJob *job, const JobKind *kind);
void face_job_add_cost(FaceJob *job, Image image);

void face_job_clear(FaceJob *job);
