#include "server/queue/warm_up.h"

#include <glib.h>

#include "server/base/feature.h"
#include "server/codec/encode.h"

/* The decoder's buffers grow to fit this, and growing them later stalls the device. */
enum { JPEG_WIDTH = 800, JPEG_HEIGHT = 480, JPEG_QUALITY = 40, JPEG_BATCH = MOST_JPEGS_AT_ONCE };

static Status finish(GpuStream *stream) {
    TRY(gpu_wait(stream));
    gpu_reset(stream);
    return STATUS_OK;
}

static Status encode_noise(Pool *pool, Bytes *file) {
    Image image = {NULL, JPEG_WIDTH, JPEG_HEIGHT, 3, DEPTH_U8};
    g_autofree uint8_t *pixels = image.data = g_malloc(image_bytes(image));
    for (uint32_t i = 0; i < image_bytes(image); i++)
        pixels[i] = (uint8_t)(i * i * 2654435761U >> 24);
    return encode_jpeg(pool, image, JPEG_QUALITY, file);
}

static Status warm_up_decoder(GpuStream *stream, Bytes file) {
    for (int channels = 1; channels <= 3; channels += 2) {
        GpuJpeg jpegs[JPEG_BATCH];
        for (int i = 0; i < JPEG_BATCH; i++)
            jpegs[i] = (GpuJpeg){file.data, file.size,
                                 gpu_scratch_image(stream, JPEG_WIDTH, JPEG_HEIGHT, channels, DEPTH_U8)};
        gpu_decode_jpegs(stream, jpegs, JPEG_BATCH);
    }
    return finish(stream);
}

/* One at a time: nvJPEG has aborted the process while several threads made their first calls to it. */
static void warm_up_decoders(GpuStream **streams, int count) {
    Pool pool = {&(Problem){0}};
    Bytes file;
    if (count > 0 && gpu_stream_device(streams[0])->description.jpeg_decoder &&
        encode_noise(&pool, &file) == STATUS_OK)
        for (int i = 0; i < count; i++)
            warm_up_decoder(streams[i], file);
    pool_clear(&pool);
}

static Status warm_up(GpuStream *stream) {
    for (const Feature *feature = feature_list(); feature; feature = feature->next) {
        for (int i = 0; i < LENGTH_OF(feature->warm_up) && feature->warm_up[i]; i++) {
            if (feature->warm_up[i]->warm_up)
                feature->warm_up[i]->warm_up(stream);
            TRY(finish(stream));
        }
    }
    return STATUS_OK;
}

/* A failure stays in the stream. */
static void *run_thread(void *stream) {
    warm_up(stream);
    return NULL;
}

Status warm_up_streams(GpuStream **streams, int count, Problem *problem) {
    warm_up_decoders(streams, count);
    GThread **threads = g_new(GThread *, count);
    for (int i = 0; i < count; i++)
        threads[i] = g_thread_new("warm-up", run_thread, streams[i]);
    for (int i = 0; i < count; i++)
        g_thread_join(threads[i]);
    g_free(threads);
    for (int i = 0; i < count; i++) {
        if (gpu_problem(streams[i])->status != STATUS_OK) {
            *problem = *gpu_problem(streams[i]);
            return problem->status;
        }
    }
    return STATUS_OK;
}
