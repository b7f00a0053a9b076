/* Whole tracking jobs, whose every number must be the same on both back ends. */
#include "models/track/track.h"

#include "tests/kernels/trial.h"

enum { TARGETS = 2, FRAMES = 4 };

static void run_job(GpuStream *stream, TrackJob job, Image frame, Image picture) {
    job.picture = picture;
    job.job.images = &frame;
    job.job.image_count = 1;
    TRACK_JOB.run(stream, &(Job *){&job.job}, 1);
}

static Box random_box(Trial *trial, int width, int height) {
    const float x = trial_float(trial, 0, (float)width - 2), y = trial_float(trial, 0, (float)height - 2);
    return (Box){x, y, trial_float(trial, 2, (float)width - x), trial_float(trial, 2, (float)height - y)};
}

/* The third frame is noise of another kind, in which the targets are lost. */
static void track_clip(Trial *trial, const TrackMethod *method) {
    GpuStream *stream = trial_stream(trial);
    const int width = trial_size(trial, 4, 150), height = trial_size(trial, 4, 150),
              scene = trial_int(trial, 0, 99);
    const int channels = trial_int(trial, 0, 1) ? 3 : 1;
    Target targets[TARGETS];
    for (int i = 0; i < TARGETS; i++)
        targets[i] = (Target){{i, .window = random_box(trial, width, height)}, .starting = true};
    for (int frame = 0; frame < FRAMES; frame++) {
        Image picture = {NULL, width, height, frame % 2 ? 3 : 1, DEPTH_U8};
        picture.data = trial_host(trial, image_bytes(picture));
        run_job(stream, track_job(method, targets, TARGETS, frame > 0),
                frame == 2
                    ? trial_noise(trial, width, height, trial_int(trial, 1, 4),
                                  trial_int(trial, DEPTH_U8, DEPTH_F32))
                    : trial_scene(trial, scene, width, height, channels, 2.5F * (float)frame, (float)frame),
                picture);
        trial_check_host(trial, picture.data, image_bytes(picture), false);
        for (int i = 0; i < TARGETS; i++) {
            Sighting *kept = trial_host(trial, sizeof *kept);
            *kept = targets[i].sighting;
            trial_check_host(trial, kept, sizeof *kept, false);
            targets[i].starting = false;
        }
    }
    for (int i = 0; i < TARGETS; i++)
        gpu_free(&targets[i].appearance);
}

WAITING_CASE(track_fused, 0) {
    track_clip(trial, &FUSED);
}

WAITING_CASE(track_camshift, 0) {
    track_clip(trial, &CAMSHIFT);
}

WAITING_CASE(track_classic_job, 0) {
    track_clip(trial, &CLASSIC_CAMSHIFT);
}
