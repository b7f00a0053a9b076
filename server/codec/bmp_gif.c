/* BMP, and the first frame of a GIF, through stb_image. */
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

Status decode_bmp_or_gif(Decoding *decoding) {
    int width, height, channels;
    if (!stbi_info_from_memory(decoding->file.data, (int)decoding->file.size, &width, &height, &channels))
        return report(decoding);
    TRY(decoding_allocate(decoding, width, llabs(height), channels, DEPTH_U8));
    const Image image = decoding->picture.image;
    Source source = {decoding->file};
    const stbi_io_callbacks callbacks = {read_bytes, skip_bytes, at_end};
    stbi_uc *pixels =
        stbi_load_from_callbacks(&callbacks, &source, &width, &height, &channels, image.channels);
    const bool whole = pixels && width == image.width && height == image.height;
    if (whole)
        memcpy(image.data, pixels, image_bytes(image));
    stbi_image_free(pixels);
    decoding->picture.has_alpha = image.channels == 4;
    if (source.overrun)
        return FAIL_CUT_SHORT(decoding);
    return whole ? STATUS_OK : report(decoding);
}
