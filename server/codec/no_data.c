/* Turns a file's own mark for no data into the ones that the models know. */
#include <float.h>

#include "gpu/kernels/image/pixel.h"
#include "server/codec/decoder.h"

/* The ends of the range are often written with too few digits to name them exactly. */
static void mark_floats(Image image, double value) {
    const double extreme = 0.9999 * FLT_MAX;
    const float mark = (float)fmin(fmax(value, -FLT_MAX), FLT_MAX);
    float *samples = image.data;
    for (size_t i = 0; i < image_pixels(image) * (size_t)image.channels; i++)
        if (fabs(value) > extreme ? fabsf(samples[i]) > extreme : samples[i] == mark)
            samples[i] = NAN;
}

static bool is_marked(Image image, int bands, size_t pixel, double value) {
    for (int band = 0; band < bands; band++)
        if (sample_at(image.data, image.depth, pixel * image.channels + band) != value)
            return false;
    return true;
}

static Status add_opaque_alpha(Decoding *decoding) {
    const Image old = decoding->picture.image;
    Image image = old;
    image.channels++;
    uint8_t *pixels;
    TRY(POOL_ALLOC(decoding->pool, pixels, image_bytes(image)));
    memset(pixels, UINT8_MAX, image_bytes(image));
    const size_t sample = (size_t)depth_bytes(old.depth), bytes = sample * (size_t)old.channels;
    for (size_t i = 0; i < image_pixels(old); i++)
        memcpy(pixels + i * (bytes + sample), (const uint8_t *)old.data + i * bytes, bytes);
    pool_release(decoding->pool, old.data);
    image.data = pixels;
    decoding->picture = (Picture){image, .has_alpha = true};
    return STATUS_OK;
}

Status decoding_mark_no_data(Decoding *decoding, double value) {
    const Image *image = &decoding->picture.image;
    const int bands = image->channels - decoding->picture.has_alpha;
    if (isnan(value))
        return STATUS_OK;
    if (image->depth == DEPTH_F32) {
        mark_floats(*image, value);
        return STATUS_OK;
    }
    for (size_t pixel = 0; pixel < image_pixels(*image); pixel++) {
        if (!is_marked(*image, bands, pixel, value))
            continue;
        if (!decoding->picture.has_alpha)
            TRY(add_opaque_alpha(decoding));
        sample_store(image->data, image->depth, pixel * image->channels + bands, 0);
    }
    return STATUS_OK;
}
