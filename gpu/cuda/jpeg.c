/* JPEG decoding through nvJPEG. The library is opened at run time, so that a host without it still has CUDA.
 */
#include "gpu/cuda/module.h"

#if __has_include(<nvjpeg.h>)

#include <dlfcn.h>
#include <nvjpeg.h>
#include <stdlib.h>

#define TEXT_OF(token) #token
#define LIBRARY_NAME(version) "libnvjpeg.so." TEXT_OF(version)
#define FUNCTIONS(EACH) \
    EACH(CreateEx) \
    EACH(JpegStateCreate) EACH(JpegStateDestroy) EACH(DecodeBatchedInitialize) EACH(DecodeBatched)
#define DECLARE(name) __typeof__ (&nvjpeg##name)(name);
#define FIND(name) &&(nvjpeg.name = dlsym(library, "nvjpeg" #name))

static struct {
    FUNCTIONS(DECLARE)
    nvjpegHandle_t handle;
} nvjpeg;

typedef struct JpegDecoder {
    nvjpegJpegState_t state;
    int count, channels; /* what the state is set up for */
} JpegDecoder;

const char *cuda_open_jpeg(void) {
    void *library = dlopen(LIBRARY_NAME(NVJPEG_VER_MAJOR), RTLD_NOW | RTLD_LOCAL);
    if (!(library FUNCTIONS(FIND)))
        return NULL;
    const unsigned flags = NVJPEG_FLAGS_BITSTREAM_STRICT | NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION;
    if (nvjpeg.CreateEx(NVJPEG_BACKEND_HARDWARE, NULL, NULL, flags, &nvjpeg.handle) == NVJPEG_STATUS_SUCCESS)
        return "nvJPEG hardware";
    if (nvjpeg.CreateEx(NVJPEG_BACKEND_HYBRID, NULL, NULL, flags, &nvjpeg.handle) == NVJPEG_STATUS_SUCCESS)
        return "nvJPEG hybrid";
    return NULL;
}

void cuda_free_jpeg_decoder(BackendStream *stream) {
    if (stream->jpeg && stream->jpeg->state)
        nvjpeg.JpegStateDestroy(stream->jpeg->state);
    free(stream->jpeg);
    stream->jpeg = NULL;
}

static bool set_up(JpegDecoder *decoder, int count, int channels) {
    if (!decoder->state && nvjpeg.JpegStateCreate(nvjpeg.handle, &decoder->state) != NVJPEG_STATUS_SUCCESS)
        return false;
    if (decoder->count == count && decoder->channels == channels)
        return true;
    *decoder = (JpegDecoder){decoder->state, count, channels};
    return nvjpeg.DecodeBatchedInitialize(nvjpeg.handle, decoder->state, count, 1,
                                          channels == 1 ? NVJPEG_OUTPUT_Y : NVJPEG_OUTPUT_RGBI) ==
           NVJPEG_STATUS_SUCCESS;
}

bool cuda_decode_jpegs(BackendStream *stream, const GpuJpeg *jpegs, int count) {
    const unsigned char *files[MOST_JPEGS_AT_ONCE];
    size_t sizes[MOST_JPEGS_AT_ONCE];
    nvjpegImage_t targets[MOST_JPEGS_AT_ONCE];
    for (int i = 0; i < count; i++) {
        const Image target = jpegs[i].target;
        files[i] = jpegs[i].file;
        sizes[i] = jpegs[i].bytes;
        targets[i] = (nvjpegImage_t){{target.data}, {(size_t)target.width * (size_t)target.channels}};
    }
    /* A state may not be used again while the hardware still works from it. */
    if (stream->is_decoding && !cuda_check(stream, cudaStreamSynchronize(stream->stream)))
        return true;
    stream->is_decoding = true;
    if (!stream->jpeg)
        stream->jpeg = calloc(1, sizeof *stream->jpeg);
    if (stream->jpeg && set_up(stream->jpeg, count, jpegs[0].target.channels) &&
        nvjpeg.DecodeBatched(nvjpeg.handle, stream->jpeg->state, files, sizes, targets, stream->stream) ==
            NVJPEG_STATUS_SUCCESS)
        return true;
    /* nvJPEG asks that a batch be set up again after a failure. */
    if (stream->jpeg)
        stream->jpeg->count = 0;
    cudaGetLastError();
    return false;
}

#else

const char *cuda_open_jpeg(void) {
    return NULL;
}

void cuda_free_jpeg_decoder(BackendStream *stream) {
}

bool cuda_decode_jpegs(BackendStream *stream, const GpuJpeg *jpegs, int count) {
    return false;
}

#endif
