/* The job that aligns the bands of one capture to a reference band. */
#pragma once

#include "models/job.h"
#include "models/register/register.h"

/* What moves as one: a whole image, or with a job of one image, one of its bands. */
typedef struct {
    bool has_alpha;
    Registration result; /* its matrix leads to the reference, and its evidence is of the match with `via` */
    int via;             /* the reference, or a band in between if only that one matched */
} Band;

typedef struct {
    Job job;
    RegisterOptions options;
    Band *bands;
    int count, reference;
    Interpolation interpolation;
    Raster stack; /* optional: host memory of the reference's size, for the bands of all images */
} BandsJob;

extern const JobKind BANDS_JOB;
