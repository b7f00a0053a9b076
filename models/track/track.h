/* Tracking jobs. All targets of all jobs in a batch share their launches. */
#pragma once

#include "models/job.h"
#include "models/track/target.h"

typedef enum {
    TRACK_START,   /* learn each target from its window in the job's image */
    TRACK_FOLLOW,  /* find each in the job's image */
    TRACK_RESTORE, /* take each one's appearance from `saved`; the job has no image */
} TrackAction;

typedef struct {
    Job job;
    const TrackMethod *method;
    TrackAction action;
    Target *targets;
    int count;
    /* The targets' appearances end to end, in host memory. TRACK_RESTORE reads it; the others fill it in
     * unless it is NULL. */
    void *saved;
} TrackJob;

extern const JobKind TRACK_JOB;

/* NULL for an unknown name. */
const TrackMethod *track_method_named(const char *name);

TrackJob track_job(const TrackMethod *method, TrackAction action, Target *targets, int count, void *saved);
