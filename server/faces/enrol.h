/* From a request's files to stored faces. */
#pragma once

#include "server/faces/recognise.h"
#include "server/http/uploads.h"

typedef struct {
    const char *id; /* NULL if the file was refused */
    Problem problem;
} Enrolment;

/* Stores, in one step, the face of each file that has exactly one. A file's own fault goes into its result;
 * any other failure stores nothing. */
Status enrol_uploads(Request *request, const Gallery *gallery, const char *subject, FaceOptions options,
                     const Upload *uploads, int count, Enrolment *results);
