/* Optical flow as a job for the queue. */
#pragma once

#include "models/flow/report.h"
#include "models/job.h"

/* A frame whose pyramid stays on the device from one job to the next. All zeros is none. */
typedef struct {
    GpuBuffer memory;
    Pyramid pyramid;
} KeptFrame;

/* The job's last image is the second frame. The first is `previous`, or else the job's first image. */
typedef struct {
    Job job;
    const FlowSettings *settings;
    const KeptFrame *previous;
    KeptFrame *keep;    /* optional: takes the second frame, in the memory that it has, if any */
    FlowReport *report; /* NULL to do nothing but keep the frame */
} FlowJob;

extern const JobKind FLOW_JOB;

FlowJob flow_job(const FlowSettings *settings, Image frame, const KeptFrame *previous, KeptFrame *keep,
                 FlowReport *report);
