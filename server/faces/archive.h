/* A model as one file. Numbers are 32 bits, little-endian. A field is its length, then its bytes.
 *
 *     "sightd model\n", the format's number, a field of settings in JSON,
 *     three fields for each image: subject, id and portrait (the last two empty for a subject with no
 * images), a 16-byte BLAKE2b hash of all that.
 */
#pragma once

#include "server/faces/gallery.h"

typedef struct {
    ModelSettings settings;
    ImageList contents; /* with their files */
} Archive;

Status archive_write(Pool *pool, const Archive *archive, Bytes *file);

/* Checks everything, down to each portrait's pixels. The result points into the file and the pool. */
Status archive_read(Pool *pool, Bytes file, Archive *archive);

/* The same for a file's bytes before its hash, which a fuzzer could never get right. */
Status archive_read_unsealed(Pool *pool, Bytes body, Archive *archive);
