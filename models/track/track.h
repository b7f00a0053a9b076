/* Tracking jobs. All targets of all jobs in a batch share their launches. */
#pragma once

#include "models/job.h"
#include "models/track/target.h"

/* The job's one image is the frame. With no image it only loads and saves. */
typedef struct {
    Job job;
    const TrackMethod *method;
    Target *targets;
    int count;
    int elapsed;   /* frames since the last; 0 if only targets that are starting have yet to see this one */
    Image picture; /* optional, in host memory: see track_draw */
} TrackJob;

extern const JobKind TRACK_JOB;

/* NULL for an unknown name. */
const TrackMethod *track_method_named(const char *name);

TrackJob track_job(const TrackMethod *method, Target *targets, int count, int elapsed);
