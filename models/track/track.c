#include "models/track/track.h"

#include <string.h>

#include "models/image/convert.h"
#include "models/track/draw.h"

/* A lost or new target searches the whole frame. */
static const double SEARCH_COST = 6;

const TrackMethod *track_method_named(const char *name) {
    static const TrackMethod *const methods[] = {&FUSED, &CAMSHIFT, &CLASSIC_CAMSHIFT, &CLASSIC_MEANSHIFT};
    for (int i = 0; i < LENGTH_OF(methods); i++)
        if (strcmp(methods[i]->name, name) == 0)
            return methods[i];
    return NULL;
}

TrackJob track_job(const TrackMethod *method, Target *targets, int count, int elapsed) {
    double cost = 0;
    for (int i = 0; i < count; i++)
        cost += method->cost * (targets[i].starting || targets[i].sighting.lost ? SEARCH_COST : 1);
    return (TrackJob){{&TRACK_JOB, method, cost}, method, targets, count, elapsed};
}

/* Appends the job's steps, and returns the end. */
static TargetStep *prepare(GpuStream *stream, const TrackJob *job, TargetStep *steps) {
    const bool has_frame = job->job.image_count > 0;
    if (has_frame && job->method->classic)
        job->job.images[0] = image_as_rgb8(stream, job->job.images[0]);
    for (int i = 0; i < job->count; i++) {
        Target *target = &job->targets[i];
        if (!target->appearance.data)
            target->appearance = gpu_alloc(stream, job->method->appearance_bytes);
        if (target->load)
            gpu_upload(stream, target->appearance.data, target->load, job->method->appearance_bytes);
        if (has_frame && (target->starting || job->elapsed > 0))
            *steps++ = (TargetStep){target, job->job.images[0], target->starting ? 0 : job->elapsed};
    }
    return steps;
}

static void deliver(GpuStream *stream, const TrackJob *job, Image picture) {
    GPU_EACH(stream, i, job->count) {
        if (job->targets[i].save)
            gpu_download(stream, job->targets[i].save, job->targets[i].appearance.data,
                         job->method->appearance_bytes);
    }
    if (!job->picture.data)
        return;
    track_draw(stream, job->method, job->targets, job->count, job->job.images[0], picture);
    gpu_download(stream, job->picture.data, picture.data, image_bytes(picture));
}

static Status run_tracking(GpuStream *stream, Job **batch, int count) {
    TrackJob **jobs = (TrackJob **)batch;
    size_t targets = 0;
    for (int i = 0; i < count; i++)
        targets += (size_t)jobs[i]->count;
    TargetStep *steps = gpu_host_scratch(stream, targets * sizeof *steps), *end = steps;
    Image *pictures = gpu_host_scratch(stream, (size_t)count * sizeof *pictures);
    if (!steps || !pictures)
        return gpu_wait(stream);
    GPU_EACH(stream, i, count) {
        pictures[i] = jobs[i]->picture;
        pictures[i].data = pictures[i].data ? gpu_scratch(stream, image_bytes(pictures[i])) : NULL;
        end = prepare(stream, jobs[i], end);
    }
    TRY(jobs[0]->method->run(stream, steps, (int)(end - steps)));
    GPU_EACH(stream, i, count)
        deliver(stream, jobs[i], pictures[i]);
    return gpu_wait(stream);
}

const JobKind TRACK_JOB = {"track", run_tracking};
