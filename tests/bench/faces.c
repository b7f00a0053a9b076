/* Face detection, training and identification. The detector has random weights: its time does not depend on
 * them. */
#include <glib.h>

#include "models/faces/reading.h"
#include "tests/bench/bench.h"

enum { CROP_WIDTH = 92, CROP_HEIGHT = 112, PAGE = 1000, MOST_JOBS = 64, SHEET_SIDE = 2048 };

static const FaceSettings EIGENFACES = {FACE_CROP,  FACE_PIXELS, FACE_EIGENFACES,
                                        CROP_WIDTH, CROP_HEIGHT, 100};
static const FaceSettings GABOR = {FACE_CROP, FACE_GABOR, FACE_SHRINKAGE_LDA,
                                   .components = FACE_USUAL_COMPONENTS};

typedef struct {
    FaceSettings settings;
    int subjects, each;
    uint8_t *sheet; /* noise, of which each face is a different stretch */
    FaceIndex index;
} Gallery;

typedef struct {
    const JobKind *kind;
    FaceJob job;
    Image image;
    int count;
} Crowd;

static Image face_of(const Gallery *gallery, int number) {
    return (Image){gallery->sheet + (size_t)number * 37, CROP_WIDTH, CROP_HEIGHT, 1, DEPTH_U8};
}

static void train(GpuStream *stream, void *context) {
    Gallery *gallery = context;
    const int count = gallery->subjects * gallery->each;
    GpuBuffer buffer;
    const FaceSamples samples = {rows_alloc(stream, &buffer, count, face_feature_count(&gallery->settings))};
    for (int first = 0; first < count; first += PAGE) {
        Image faces[PAGE];
        for (int i = 0; i < PAGE; i++)
            faces[i] = face_of(gallery, first + i);
        face_describe(stream, &gallery->settings, faces,
                      face_samples_part(samples, first, min_i(PAGE, count - first)));
        gpu_wait(stream);
        gpu_reset(stream);
    }
    int *starts = g_new(int, gallery->subjects + 1);
    for (int i = 0; i <= gallery->subjects; i++)
        starts[i] = i * gallery->each;
    face_index_free(&gallery->index);
    face_index_train(stream, &gallery->settings, samples, starts, gallery->subjects, &gallery->index);
    gpu_free(&buffer);
    g_free(starts);
}

static void serve(GpuStream *stream, void *context) {
    Crowd *crowd = context;
    FaceJob jobs[MOST_JOBS];
    Job *batch[MOST_JOBS];
    for (int i = 0; i < crowd->count; i++) {
        jobs[i] = crowd->job;
        jobs[i].job = (Job){.images = &crowd->image, .image_count = 1};
        batch[i] = &jobs[i].job;
    }
    crowd->kind->run(stream, batch, crowd->count);
    for (int i = 0; i < crowd->count; i++)
        face_job_clear(&jobs[i]);
}

static void time_gallery(GpuStream *stream, const char *name, Gallery gallery) {
    const size_t bytes = (size_t)SHEET_SIDE * SHEET_SIDE;
    g_autofree uint8_t *noise = g_malloc(bytes);
    for (size_t i = 0; i < bytes; i++)
        noise[i] = (uint8_t)g_random_int();
    gallery.sheet = bench_keep(stream, noise, bytes);
    bench_time(stream, train, &gallery, 1, "%s: train on %d x %d faces", name, gallery.subjects,
               gallery.each);
    printf("%s: the model holds %.1f MB\n", name, (double)face_index_bytes(&gallery.index) / 1e6);
    Crowd crowd = {&FACE_IDENTIFY_JOB,
                   {.input = FACE_CROP, .limit = 1, .index = &gallery.index, .top = 1},
                   face_of(&gallery, 1)};
    for (crowd.count = 1; crowd.count <= MOST_JOBS; crowd.count *= MOST_JOBS)
        bench_time(stream, serve, &crowd, crowd.count, "%s: identify", name);
    face_index_free(&gallery.index);
}

BENCHMARK(faces_identify) {
    time_gallery(stream, "eigenfaces", (Gallery){EIGENFACES, 40, 10});
    time_gallery(stream, "gabor", (Gallery){GABOR, 40, 10});
}

/* Minutes of work for a CPU, so it runs only on a GPU. */
BENCHMARK(faces_large_gallery) {
    if (gpu_stream_device(stream)->kind == DEVICE_CUDA)
        time_gallery(stream, "gabor", (Gallery){GABOR, 5000, 20});
}

BENCHMARK(faces_detect) {
    static const Rect sizes[] = {{.width = 640, .height = 480}, {.width = 1920, .height = 1080}};
    g_autofree float *weights = g_malloc(sizeof(YunetWeights));
    for (size_t i = 0; i < sizeof(YunetWeights) / sizeof *weights; i++)
        weights[i] = (float)g_random_double_range(-0.1, 0.1);
    Crowd crowd = {&FACE_DETECT_JOB,
                   {.weights = bench_keep(stream, weights, sizeof(YunetWeights)),
                    .detect = {DETECT_USUAL_SCORE, DETECT_USUAL_SIDE},
                    .limit = DETECT_MOST_FACES}};
    for (int i = 0; i < LENGTH_OF(sizes); i++) {
        crowd.image = bench_scene(stream, 0, sizes[i].width, sizes[i].height, 3, 0, 0);
        for (crowd.count = 1; crowd.count <= (i ? 1 : 16); crowd.count *= 16)
            bench_time(stream, serve, &crowd, crowd.count, "detect faces in %d x %d", sizes[i].width,
                       sizes[i].height);
    }
}
