/* Image files out. */
#pragma once

#include "gpu/image.h"
#include "server/base/bytes.h"
#include "server/base/pool.h"

/* Each takes an image in host memory, returns a file in the pool's, and refuses an image that its format
 * cannot hold. PNG takes 1 to 4 channels of 8 or 16 bits, where a second or fourth is alpha; JPEG takes 8-bit
 * grey or RGB; TIFF takes anything. */
Status encode_png(Pool *pool, Image image, Bytes *file);
Status encode_jpeg(Pool *pool, Image image, int quality, Bytes *file);
Status encode_tiff(Pool *pool, Image image, bool has_alpha, Bytes *file);
