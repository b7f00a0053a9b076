/* A TIFF file in memory, for libtiff. */
#pragma once

#include <tiffio.h>

#include "server/codec/decoder.h"

typedef struct {
    uint8_t *data;
    size_t size, capacity; /* the capacity is 0 for reading */
    size_t position;
    bool overrun;    /* a read went past the end */
    bool lost_data;  /* a decoder made up pixels */
    char error[200]; /* libtiff's first complaint */
} TiffFile;

/* `mode` is as for TIFFOpen. Returns NULL on failure. */
TIFF *tiff_file_open(TiffFile *file, const char *mode);

/* Refuses a page whose compressed data is damaged in a way that libtiff would not report. */
Status tiff_check_blocks(Decoding *decoding, TIFF *tiff);
