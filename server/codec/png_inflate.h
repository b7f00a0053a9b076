/* libpng spends most of its time in zlib, and has no hook for another inflater. So libdeflate goes first, and
 * libpng is given the same file with its rows stored uncompressed. */
#pragma once

#include "server/base/bytes.h"
#include "server/base/pool.h"

/* Makes that copy in the pool. Every checksum of `file` has then been found right, and the copy's own must be
 * ignored. Its data is NULL for a file that is interlaced, very large or at all unsound, of which libpng is
 * the judge. */
Status png_inflate(Pool *pool, Bytes file, size_t most_pixels, Bytes *copy);
