#include "server/faces/recognise.h"

#include "server/base/feature.h"
#include "server/faces/detector.h"
#include "server/http/work.h"

static void free_job(void *job) {
    face_job_clear(job);
    g_free(job);
}

/* `detector` is the hash that the weights must have, or NULL. */
static Status new_job(Request *request, FaceInput input, const char *detector, FaceOptions options,
                      FaceJob **job) {
    *job = pool_defer(&request->pool, free_job, g_new(FaceJob, 1));
    **job = (FaceJob){.input = options.whole ? FACE_CROP : input,
                      .detect = options.detect,
                      .limit = options.limit,
                      .top = options.top,
                      .claimed = options.claimed};
    return (*job)->input == FACE_PHOTO ? detector_weights(request, detector, &(*job)->weights) : STATUS_OK;
}

static Status run_job(Request *request, FaceJob *job, const JobKind *kind, const Picture *pictures, int count,
                      FaceReading *readings) {
    face_job_prepare(job, kind);
    for (int i = 0; i < count; i++)
        face_job_add_cost(job, pictures[i].image);
    TRY(work_run(request, &job->job, pictures, count));
    memcpy(readings, job->readings, (size_t)count * sizeof *readings);
    return STATUS_OK;
}

Status faces_detect(Request *request, const Picture *picture, FaceOptions options, FaceReading *reading) {
    FaceJob *job;
    TRY(new_job(request, FACE_PHOTO, NULL, options, &job));
    return run_job(request, job, &FACE_DETECT_JOB, picture, 1, reading);
}

Status faces_identify(Request *request, const Snapshot *model, const Picture *picture, FaceOptions options,
                      FaceReading *reading) {
    const ModelSettings *settings = &model->gallery.settings;
    FaceJob *job;
    TRY(new_job(request, settings->face.input, settings->detector, options, &job));
    job->index = model->roster.count > 0 ? &model->index : NULL;
    return run_job(request, job, job->index ? &FACE_IDENTIFY_JOB : &FACE_DETECT_JOB, picture, 1, reading);
}

const RosterEntry *faces_name_of(const Snapshot *model, const FaceReading *reading, int face,
                                 double threshold) {
    const FaceCandidate *best = reading->queries ? reading->queries[face].candidates : NULL;
    return best && best->similarity >= threshold ? &model->roster.entries[best->row] : NULL;
}

Status faces_compare(Request *request, FaceInput input, const Picture pictures[2], FaceOptions options,
                     FaceReading readings[2]) {
    FaceJob *job;
    TRY(new_job(request, input, NULL, options, &job));
    return run_job(request, job, &FACE_COMPARE_JOB, pictures, 2, readings);
}

Status faces_cut_portraits(Request *request, const ModelSettings *settings, const Picture *pictures,
                           int count, FaceOptions options, FaceReading *readings) {
    FaceJob *job;
    TRY(new_job(request, settings->face.input, settings->detector, options, &job));
    return run_job(request, job, &FACE_PORTRAIT_JOB, pictures, count, readings);
}

Status faces_require_one(const FaceReading *reading, Problem *problem) {
    if (reading->count == 0)
        return FAIL(
            problem, STATUS_NO_ANSWER, "no_face",
            "No face was found. Send a clearer photo, or for ready-cut faces use \"input\": \"crop\".");
    if (reading->count > 1)
        return FAIL(problem, STATUS_NO_ANSWER, "several_faces",
                    "The photo has %d faces. Crop it to one, or send faces=1 to take the largest.",
                    reading->count);
    return STATUS_OK;
}

static void stop(void) {
    resident_stop();
    detector_unload();
}

FEATURE(faces, .warm_up = {&FACE_IDENTIFY_JOB}, .start = resident_start, .tick = resident_tick,
        .shed = resident_shed, .stop = stop);
FEATURE(photos, .available = detector_available);
