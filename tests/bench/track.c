/* Target updates, with the frames on the device. Each target has a session, and so a frame, of its own. */
#include "models/track/track.h"

#include <glib.h>

#include "tests/bench/bench.h"

enum { CLIP_FRAMES = 8, MOST_TARGETS = 256 };

typedef struct {
    const TrackMethod *method;
    Image frames[CLIP_FRAMES];
    Target *targets;
    int count, position;
} Clip;

/* Goes there and back through the clip. Sessions differ in their place in it. */
static void step_all(GpuStream *stream, void *context) {
    Clip *clip = context;
    TrackJob jobs[MOST_TARGETS];
    Job *batch[MOST_TARGETS];
    for (int i = 0; i < clip->count; i++) {
        jobs[i] = track_job(clip->method, &clip->targets[i], 1, 1);
        jobs[i].job.images = &clip->frames[reflect_index(clip->position + i, CLIP_FRAMES)];
        jobs[i].job.image_count = 1;
        batch[i] = &jobs[i].job;
    }
    TRACK_JOB.run(stream, batch, clip->count);
    for (int i = 0; i < clip->count; i++)
        clip->targets[i].starting = false;
    clip->position++;
}

static void time_method(GpuStream *stream, Clip clip, const TrackMethod *method, int count, float side) {
    g_autofree Target *targets = clip.targets = g_new(Target, count);
    clip.method = method;
    clip.count = count;
    for (int i = 0; i < count; i++)
        targets[i] =
            (Target){{.window = {(float)(60 + i), 60 + 0.5F * (float)i, side, side}}, .starting = true};
    const GpuDevice *device = gpu_stream_device(stream);
    gpu_trim(stream);
    const size_t before = device->allocated_bytes;
    bench_time(stream, step_all, &clip, count, "%s, %.0f px, batch of %d", method->name, side, count);
    int lost = 0;
    const size_t in_use = device->allocated_bytes - before;
    for (int i = 0; i < count; i++) {
        lost += targets[i].sighting.lost;
        gpu_free(&targets[i].appearance);
    }
    printf("    a target has %zu KB of state, and %zu KB with scratch; %d lost\n",
           method->appearance_bytes >> 10, in_use / (size_t)count >> 10, lost);
}

BENCHMARK(track) {
    Clip clip = {0};
    for (int i = 0; i < CLIP_FRAMES; i++)
        clip.frames[i] = bench_scene(stream, 1, 640, 480, 3, 3.0F * (float)i, 1.5F * (float)i);
    const TrackMethod *const methods[] = {&CLASSIC_CAMSHIFT, &CAMSHIFT, &FUSED};
    for (int i = 0; i < LENGTH_OF(methods); i++) {
        time_method(stream, clip, methods[i], 1, 60);
        time_method(stream, clip, methods[i], 1, 300);
        time_method(stream, clip, methods[i],
                    gpu_stream_device(stream)->kind == DEVICE_CPU ? 16 : MOST_TARGETS, 60);
    }
}
