/* PGM and PPM, binary and plain. Samples are stretched from 0..maxval to the full range of 8 or 16 bits. */
#include <glib.h>

#include "server/codec/decoder.h"

/* Takes the next decimal number, past white space and comments. Returns -1 if there is none. */
static int64_t take_number(Bytes *text) {
    bool in_comment = false;
    while (text->size > 0 && (in_comment || text->data[0] == '#' || g_ascii_isspace(text->data[0]))) {
        in_comment = text->data[0] == '#' || (in_comment && text->data[0] != '\n' && text->data[0] != '\r');
        *text = bytes_after(*text, 1);
    }
    int64_t number = -1;
    for (; text->size > 0 && g_ascii_isdigit(text->data[0]); *text = bytes_after(*text, 1))
        number = MIN(MAX(number, 0) * 10 + g_ascii_digit_value((char)text->data[0]), INT32_MAX);
    return number;
}

static Status read_samples(Decoding *decoding, Bytes raster, bool plain, int64_t largest) {
    const Image image = decoding->picture.image;
    const bool wide = image.depth == DEPTH_U16;
    const int64_t full = wide ? UINT16_MAX : UINT8_MAX;
    for (size_t i = 0; i < image_pixels(image) * (size_t)image.channels; i++) {
        int64_t sample = plain  ? take_number(&raster)
                         : wide ? raster.data[2 * i] << 8 | raster.data[2 * i + 1]
                                : raster.data[i];
        if (sample < 0 && raster.size == 0)
            return FAIL_CUT_SHORT(decoding);
        if (sample < 0 || sample > largest)
            return FAIL_DAMAGED(decoding, "a sample is outside the range that its header gives");
        if (largest != full)
            sample = (sample * full + largest / 2) / largest;
        if (wide)
            ((uint16_t *)image.data)[i] = (uint16_t)sample;
        else
            ((uint8_t *)image.data)[i] = (uint8_t)sample;
    }
    return STATUS_OK;
}

Status decode_pnm(Decoding *decoding) {
    const uint8_t kind = decoding->file.data[1];
    const bool plain = kind == '2' || kind == '3';
    Bytes rest = bytes_after(decoding->file, 2);
    const int64_t width = take_number(&rest), height = take_number(&rest), largest = take_number(&rest);
    if (largest < 1 || largest > UINT16_MAX)
        return FAIL_DAMAGED(decoding, "its header is not a width, a height and a largest value up to 65535");
    const int channels = kind == '3' || kind == '6' ? 3 : 1;
    const Depth depth = largest > UINT8_MAX ? DEPTH_U16 : DEPTH_U8;
    TRY(decoding_set_size(decoding, width, height, channels, depth));
    const size_t bytes = image_bytes(decoding->picture.image);
    /* One white-space byte ends the header; a program on Windows may have written two. */
    rest = bytes_after(rest, rest.size == bytes + 2 && bytes_start_with(rest, BYTES_LITERAL("\r\n")) ? 2 : 1);
    if (rest.size < bytes / (size_t)(plain ? depth_bytes(depth) : 1))
        return FAIL_CUT_SHORT(decoding);
    TRY(decoding_allocate(decoding, width, height, channels, depth));
    if (plain || largest != UINT8_MAX)
        return read_samples(decoding, rest, plain, largest);
    memcpy(decoding->picture.image.data, rest.data, bytes);
    return STATUS_OK;
}
