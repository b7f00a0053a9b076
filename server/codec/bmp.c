/* BMP, through stb_image. */
#include <stdlib.h>

#include <stb/stb_image.h>

#include "server/codec/decoder.h"

/* stb_image reads zeros past the end of a file, so the source notes that it tried. */
typedef struct {
    Bytes unread;
    bool overrun;
} Source;

static int read_bytes(void *context, char *target, int wanted) {
    Source *source = context;
    const size_t count = source->unread.size < (size_t)wanted ? source->unread.size : (size_t)wanted;
    memcpy(target, source->unread.data, count);
    source->unread = bytes_after(source->unread, count);
    source->overrun |= count == 0;
    return (int)count;
}

static void skip_bytes(void *context, int count) {
    Source *source = context;
    source->unread = bytes_after(source->unread, (size_t)max_i(count, 0));
}

static int at_end(void *context) {
    return ((Source *)context)->unread.size == 0;
}

static Status report(Decoding *decoding) {
    const char *reason = stbi_failure_reason() ? stbi_failure_reason() : "its data does not decode";
    return strstr(reason, "RLE") ? FAIL_VARIANT(decoding, "run-length coded")
                                 : FAIL_DAMAGED(decoding, reason);
}

/* stb_image would fill the whole image before the lack of data showed. */
static bool is_short_bmp(Bytes file, Image image) {
    enum { HEADER_SIZE_AT = 14, OLD_HEADER_SIZE = 12, OLD_BITS_AT = 24, BITS_AT = 28 };
    if (file.size <= BITS_AT)
        return true;
    const size_t bits = file.data[file.data[HEADER_SIZE_AT] == OLD_HEADER_SIZE ? OLD_BITS_AT : BITS_AT];
    return file.size < image_pixels(image) * bits / 8;
}

Status decode_bmp(Decoding *decoding) {
    int width, height, channels;
    if (!stbi_info_from_memory(decoding->file.data, (int)decoding->file.size, &width, &height, &channels))
        return report(decoding);
    TRY(decoding_set_size(decoding, width, llabs(height), channels, DEPTH_U8));
    if (is_short_bmp(decoding->file, decoding->picture.image))
        return FAIL_CUT_SHORT(decoding);
    TRY(decoding_allocate(decoding, width, llabs(height), channels, DEPTH_U8));
    const Image image = decoding->picture.image;
    const void *reserved;
    TRY(pool_reserve(decoding->pool, image_bytes(image), &reserved));
    Source source = {decoding->file};
    const stbi_io_callbacks callbacks = {read_bytes, skip_bytes, at_end};
    stbi_uc *pixels =
        stbi_load_from_callbacks(&callbacks, &source, &width, &height, &channels, image.channels);
    const bool whole = pixels && width == image.width && height == image.height;
    if (whole)
        memcpy(image.data, pixels, image_bytes(image));
    stbi_image_free(pixels);
    pool_release(decoding->pool, reserved);
    decoding->picture.has_alpha = image.channels == 4;
    if (source.overrun)
        return FAIL_CUT_SHORT(decoding);
    return whole ? STATUS_OK : report(decoding);
}
