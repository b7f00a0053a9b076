/* What each format's decoder is given, and the steps that they share. */
#pragma once

#include "server/codec/picture.h"

typedef struct {
    Pool *pool;
    Bytes file;
    const char *format;
    DecodeOptions options;
    Picture picture;
    int orientation; /* EXIF's 1 to 8; anything else means upright */
} Decoding;

Status decode_bmp(Decoding *decoding);
Status decode_gif(Decoding *decoding);
Status decode_jpeg(Decoding *decoding);
Status decode_png(Decoding *decoding);
Status decode_pnm(Decoding *decoding);
Status decode_raw(Decoding *decoding);
Status decode_tiff(Decoding *decoding);
Status decode_webp(Decoding *decoding);

#define RAW_SIGNATURE "sightd-raw "

/* Checks a size against the limits and records it. */
Status decoding_set_size(Decoding *decoding, int64_t width, int64_t height, int channels, Depth depth);

/* The same, and allocates the pixels. */
Status decoding_allocate(Decoding *decoding, int64_t width, int64_t height, int channels, Depth depth);

/* Takes the orientation from an EXIF block, with or without its "Exif" prefix. */
void decoding_read_exif(Decoding *decoding, Bytes exif);

/* Marks what has this value as no data: floats become NaN, and pixels that have it in every band get zero
 * alpha. */
Status decoding_mark_no_data(Decoding *decoding, double value);

/* Turns the pixels upright. */
Status decoding_orient(Decoding *decoding);

#define FAIL_DAMAGED(decoding, reason) \
    FAIL((decoding)->pool->problem, STATUS_INVALID, "bad_image", \
         "The %s file is damaged: %s. Send an intact file.", (decoding)->format, reason)
#define FAIL_CUT_SHORT(decoding) \
    FAIL((decoding)->pool->problem, STATUS_INVALID, "truncated_image", \
         "The %s file is cut short. Send the whole file.", (decoding)->format)
#define FAIL_VARIANT(decoding, variant) \
    FAIL((decoding)->pool->problem, STATUS_UNSUPPORTED, "unsupported_format", \
         "This kind of %s is not read: %s. Save it as PNG, JPEG or plain TIFF.", (decoding)->format, \
         variant)
