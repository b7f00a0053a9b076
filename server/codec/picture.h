/* Image files in. */
#pragma once

#include "gpu/image.h"
#include "server/base/bytes.h"
#include "server/base/pool.h"

typedef enum {
    PIXELS_NATIVE, /* the file's own channels and depth */
    PIXELS_GREY,   /* the model takes any image but uses only luma, so a decoder may skip the colour */
} PixelNeed;

/* An upright image on its way to a job. */
typedef struct {
    Image image;                     /* in host memory; `data` is NULL if the device will decode `jpeg` */
    bool has_alpha;                  /* the last channel is opacity, not a band */
    Bytes jpeg, scan;                /* the file, and its data as jpeg_scan_check takes it */
    const struct Prepared *prepared; /* with `pre`: what was sent. `image` then has no data. */
} Picture;

typedef struct {
    PixelNeed need;
    size_t most_pixels;
    bool device_reads_jpeg; /* leave plain JPEG files for the device */
} DecodeOptions;

/* Tells the format from the bytes, refuses a damaged or cut file, and applies any EXIF rotation. */
Status picture_decode(Pool *pool, Bytes file, DecodeOptions options, Picture *picture);

/* Whether the bytes begin like an image of any format that picture_decode reads or names. */
bool picture_recognised(Bytes file);

/* Makes bare pixels a file that picture_decode reads. `layout` is like "nv12:640x480". */
Status picture_wrap_raw(Pool *pool, Bytes pixels, const char *layout, Bytes *file);
