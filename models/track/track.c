#include "models/track/track.h"

#include <string.h>

#include "models/image/convert.h"

const TrackMethod *track_method_named(const char *name) {
    static const TrackMethod *const methods[] = {&CLASSIC_CAMSHIFT, &CLASSIC_MEANSHIFT};
    for (int i = 0; i < LENGTH_OF(methods); i++)
        if (strcmp(methods[i]->name, name) == 0)
            return methods[i];
    return NULL;
}

TrackJob track_job(const TrackMethod *method, TrackAction action, Target *targets, int count, void *saved) {
    return (TrackJob){{&TRACK_JOB, method, method->cost * count}, method, action, targets, count, saved};
}

static void *saved_appearance(const TrackJob *job, int target) {
    return (char *)job->saved + (size_t)target * job->method->appearance_bytes;
}

/* Appends the job's steps, and returns the end. */
static TargetStep *prepare(GpuStream *stream, const TrackJob *job, TargetStep *steps) {
    const Image frame = job->action == TRACK_RESTORE ? (Image){0} : image_as_rgb8(stream, job->job.images[0]);
    for (int i = 0; i < job->count; i++) {
        Target *target = &job->targets[i];
        if (!target->appearance.data)
            target->appearance = gpu_alloc(stream, job->method->appearance_bytes);
        if (job->action == TRACK_RESTORE)
            gpu_upload(stream, target->appearance.data, saved_appearance(job, i),
                       job->method->appearance_bytes);
        else
            *steps++ = (TargetStep){target, frame, job->action == TRACK_START};
    }
    return steps;
}

static Status run_tracking(GpuStream *stream, Job **batch, int count) {
    TrackJob **jobs = (TrackJob **)batch;
    size_t targets = 0;
    for (int i = 0; i < count; i++)
        targets += (size_t)jobs[i]->count;
    TargetStep *steps = gpu_host_scratch(stream, targets * sizeof *steps), *end = steps;
    if (!steps)
        return gpu_wait(stream);
    GPU_EACH(stream, i, count)
        end = prepare(stream, jobs[i], end);
    TRY(jobs[0]->method->run(stream, steps, (int)(end - steps)));
    for (int i = 0; i < count; i++)
        for (int t = 0; jobs[i]->saved && jobs[i]->action != TRACK_RESTORE && t < jobs[i]->count; t++)
            gpu_download(stream, saved_appearance(jobs[i], t), jobs[i]->targets[t].appearance.data,
                         jobs[i]->method->appearance_bytes);
    return gpu_wait(stream);
}

const JobKind TRACK_JOB = {"track", run_tracking};
