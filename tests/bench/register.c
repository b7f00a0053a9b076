#include <glib.h>

#include "models/image/warp.h"
#include "models/mosaic/jobs.h"
#include "models/register/pair.h"
#include "tests/bench/bench.h"

enum {
    WIDTH = 640,
    HEIGHT = 512,
    SCENE_WIDTH = 3000,
    SCENE_HEIGHT = 1200,
    MOST_PAIRS = 32,
    SEGMENT_FRAMES = 21
};

/* A frame whose centre is at (x, y) in the scene. */
static Image frame_of(GpuStream *stream, Image scene, double x, double y, double degrees, double scale) {
    g_autofree void *blank = g_malloc0((size_t)WIDTH * HEIGHT);
    const Image frame = {bench_keep(stream, blank, (size_t)WIDTH * HEIGHT), WIDTH, HEIGHT, 1, DEPTH_U8};
    const Matrix turn =
        matrix_product(matrix_rotation(degrees * M_PI / 180), matrix_zoom(1, -WIDTH / 2.0, -HEIGHT / 2.0));
    const Projection to_scene = {matrix_for_kernels(matrix_product(matrix_zoom(scale, x, y), turn))};
    raster_warp(stream, (Raster){scene}, to_scene, INTERPOLATE_CUBIC, (Raster){frame});
    return frame;
}

typedef struct {
    Image images[MOST_PAIRS][2];
    int count;
} Pairs;

static void register_all(GpuStream *stream, void *context) {
    Pairs *pairs = context;
    PairJob jobs[MOST_PAIRS];
    Job *batch[MOST_PAIRS];
    for (int i = 0; i < pairs->count; i++) {
        jobs[i] =
            (PairJob){{&PAIR_JOB, .images = pairs->images[i]}, {MODEL_AFFINE, SEARCH_FULL, .refine = true}};
        batch[i] = &jobs[i].job;
    }
    PAIR_JOB.run(stream, batch, pairs->count);
    for (int i = 0; i < pairs->count; i++)
        g_assert(jobs[i].result.verdict == VERDICT_MATCH);
}

BENCHMARK(register_pairs) {
    const Image scene = bench_scene(stream, 0, SCENE_WIDTH, SCENE_HEIGHT, 1, 0, 0);
    Pairs near = {.count = 1}, turned = {.count = 1};
    for (int i = 0; i < MOST_PAIRS; i++) {
        near.images[i][0] = frame_of(stream, scene, 600 + 50 * i, 600, 0, 1);
        near.images[i][1] = frame_of(stream, scene, 720 + 50 * i, 660, 2, 1.02);
    }
    turned.images[0][0] = near.images[0][0];
    turned.images[0][1] = frame_of(stream, scene, 680, 640, 127, 1.2);
    bench_time(stream, register_all, &near, 1, "register 640x512, near-aligned, 70%% overlap");
    bench_time(stream, register_all, &turned, 1, "register 640x512, turned 127 degrees");
    near.count = MOST_PAIRS;
    bench_time(stream, register_all, &near, MOST_PAIRS, "register 640x512, near-aligned, 70%% overlap");
}

typedef struct {
    Image frames[SEGMENT_FRAMES];
    Mosaic mosaic;
} Segment;

static void build_mosaic(GpuStream *stream, void *context) {
    Segment *segment = context;
    SegmentFrame frames[SEGMENT_FRAMES] = {{0}};
    SegmentJob job = {{&SEGMENT_JOB, .images = segment->frames, .image_count = SEGMENT_FRAMES},
                      &segment->mosaic,
                      true,
                      frames};
    SEGMENT_JOB.run(stream, (Job *[]){&job.job}, 1);
    g_assert(segment->mosaic.count == SEGMENT_FRAMES);
}

BENCHMARK(mosaic_segment) {
    const Image scene = bench_scene(stream, 0, SCENE_WIDTH, SCENE_HEIGHT, 1, 0, 0);
    g_autofree Segment *segment = g_new0(Segment, 1);
    segment->mosaic.options = (RegisterOptions){MODEL_HOMOGRAPHY, SEARCH_FULL, .refine = true};
    segment->mosaic.canvas = (Canvas){{true, true, 1 << 26}, {.bands = {.channels = 1, .depth = DEPTH_U8}}};
    for (int turning = 0; turning < 2; turning++) {
        for (int i = 0; i < SEGMENT_FRAMES; i++)
            segment->frames[i] = frame_of(stream, scene, 420 + 105 * i, 600 + 40 * sin(i),
                                          2 * cos(i) + turning * 90 * (int)(i / 6), 1);
        bench_time(stream, build_mosaic, segment, 1, "mosaic of 21 frames of 640x512, %s",
                   turning ? "three quarter turns" : "straight");
    }
    canvas_clear(&segment->mosaic.canvas);
}
