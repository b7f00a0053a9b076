/* Bare pixels from clients that already hold them. A short header makes them a file like any other, so that
 * sessions can store and replay them. The header is part of the stored format. */
#include <glib.h>
#include <stdio.h>

#include "server/base/limits.h"
#include "server/codec/decoder.h"

enum { HEADER_BYTES = 48 };

typedef struct {
    int width, height, channels;
    bool nv12;
} Layout;

static bool parse_layout(const char *text, Layout *layout) {
    static const struct {
        const char *name;
        int channels;
    } kinds[] = {{"gray", 1}, {"grey", 1}, {"rgb", 3}, {"rgba", 4}, {"nv12", 3}};
    g_auto(GStrv) words = g_strsplit_set(text, ":x", 3);
    gint64 width, height;
    if (strlen(RAW_SIGNATURE) + strlen(text) >= HEADER_BYTES || g_strv_length(words) != 3 ||
        !g_ascii_string_to_signed(words[1], 10, 1, MOST_IMAGE_SIDE, &width, NULL) ||
        !g_ascii_string_to_signed(words[2], 10, 1, MOST_IMAGE_SIDE, &height, NULL))
        return false;
    *layout = (Layout){(int)width, (int)height, 0, g_str_equal(words[0], "nv12")};
    for (int i = 0; i < LENGTH_OF(kinds); i++)
        if (g_str_equal(words[0], kinds[i].name))
            layout->channels = kinds[i].channels;
    return layout->channels > 0 && !(layout->nv12 && (width % 2 || height % 2));
}

static Status check_layout(const char *text, size_t bytes, Layout *layout, Problem *problem) {
    if (!parse_layout(text, layout))
        return FAIL(problem, STATUS_INVALID, "bad_parameter",
                    "raw is gray, rgb, rgba or nv12 (with even sides) and a size, such as rgb:640x480; not "
                    "\"%.60s\".",
                    text);
    const size_t pixels = (size_t)layout->width * (size_t)layout->height;
    const size_t expected = layout->nv12 ? pixels * 3 / 2 : pixels * (size_t)layout->channels;
    if (bytes != expected)
        return FAIL(problem, STATUS_INVALID, "bad_image",
                    "raw=%s is %zu bytes with packed rows, but %zu came.", text, expected, bytes);
    return STATUS_OK;
}

Status picture_wrap_raw(Pool *pool, Bytes pixels, const char *layout, Bytes *file) {
    TRY(check_layout(layout, pixels.size, &(Layout){0}, pool->problem));
    char *data;
    TRY(POOL_ALLOC(pool, data, HEADER_BYTES + pixels.size));
    memset(data, 0, HEADER_BYTES);
    snprintf(data, HEADER_BYTES, RAW_SIGNATURE "%s", layout);
    memcpy(data + HEADER_BYTES, pixels.data, pixels.size);
    *file = bytes_of(data, HEADER_BYTES + pixels.size);
    return STATUS_OK;
}

/* BT.601 with luma from 16 to 235, as cameras and video decoders give it. */
static void nv12_to_image(const uint8_t *planes, Image image) {
    const size_t width = (size_t)image.width;
    for (size_t y = 0; y < (size_t)image.height; y++) {
        const uint8_t *luma = planes + y * width, *chroma = planes + image_pixels(image) + y / 2 * width;
        uint8_t *row = (uint8_t *)image.data + y * width * (size_t)image.channels;
        for (size_t x = 0; x < width; x++) {
            const int base = 19071 * max_i(luma[x] - 16, 0) + (1 << 13);
            const int u = chroma[x & ~(size_t)1] - 128, v = chroma[x | 1] - 128;
            if (image.channels == 1) {
                row[x] = (uint8_t)min_i(base >> 14, UINT8_MAX);
                continue;
            }
            row[3 * x] = (uint8_t)clamp_i((base + 26149 * v) >> 14, 0, UINT8_MAX);
            row[3 * x + 1] = (uint8_t)clamp_i((base - 13320 * v - 6406 * u) >> 14, 0, UINT8_MAX);
            row[3 * x + 2] = (uint8_t)clamp_i((base + 33063 * u) >> 14, 0, UINT8_MAX);
        }
    }
}

Status decode_raw(Decoding *decoding) {
    const Bytes file = decoding->file, pixels = bytes_after(file, HEADER_BYTES);
    if (file.size < HEADER_BYTES || file.data[HEADER_BYTES - 1] != 0)
        return FAIL_DAMAGED(decoding, "its header is incomplete");
    Layout layout;
    TRY(check_layout((const char *)file.data + strlen(RAW_SIGNATURE), pixels.size, &layout,
                     decoding->pool->problem));
    const int channels = layout.nv12 && decoding->options.need == PIXELS_GREY ? 1 : layout.channels;
    TRY(decoding_allocate(decoding, layout.width, layout.height, channels, DEPTH_U8));
    decoding->picture.has_alpha = channels == 4;
    if (layout.nv12)
        nv12_to_image(pixels.data, decoding->picture.image);
    else
        memcpy(decoding->picture.image.data, pixels.data, pixels.size);
    return STATUS_OK;
}
