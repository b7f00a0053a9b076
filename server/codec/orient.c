/* EXIF orientation. */
#include <glib.h>
#include <libexif/exif-data.h>

#include "server/codec/decoder.h"

#define EXIF_PREFIX BYTES_LITERAL("Exif\0\0")

enum { TILE = 32, LONGEST_EXIF = 1 << 16 };

void decoding_read_exif(Decoding *decoding, Bytes exif) {
    g_autoptr(GByteArray) block = g_byte_array_new();
    if (!bytes_start_with(exif, EXIF_PREFIX))
        g_byte_array_append(block, EXIF_PREFIX.data, (guint)EXIF_PREFIX.size);
    g_byte_array_append(block, exif.data, (guint)MIN(exif.size, LONGEST_EXIF));
    ExifData *data = exif_data_new_from_data(block->data, block->len);
    const ExifEntry *entry =
        data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : NULL;
    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= sizeof(ExifShort))
        decoding->orientation = exif_get_short(entry->data, exif_data_get_byte_order(data));
    exif_data_unref(data);
}

/* Where the stored image has the upright one's first pixel, and the steps to its neighbours, in pixels. */
typedef struct {
    ptrdiff_t origin, right, down;
} Walk;

static Walk walk_of(int orientation, Image stored) {
    const bool transposed = orientation >= 5;
    const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
    const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    const ptrdiff_t width = stored.width, along = from_right ? -1 : 1, across = from_bottom ? -width : width;
    return (Walk){(from_right ? width - 1 : 0) + (from_bottom ? width * (stored.height - 1) : 0),
                  transposed ? across : along, transposed ? along : across};
}

/* Goes by strips of columns, so that a transposing walk stays in the cache. */
KERNEL_FN void copy_walking(Image upright, const char *stored, Walk walk, ptrdiff_t pixel_bytes) {
    for (int left = 0; left < upright.width; left += TILE)
        for (ptrdiff_t y = 0; y < upright.height; y++)
            for (int x = left; x < min_i(left + TILE, upright.width); x++)
                memcpy((char *)upright.data + (y * upright.width + x) * pixel_bytes,
                       stored + (walk.origin + x * walk.right + y * walk.down) * pixel_bytes,
                       (size_t)pixel_bytes);
}

Status decoding_orient(Decoding *decoding) {
    if (decoding->orientation < 2 || decoding->orientation > 8)
        return STATUS_OK;
    const Image stored = decoding->picture.image;
    const bool transposed = decoding->orientation >= 5;
    TRY(decoding_allocate(decoding, transposed ? stored.height : stored.width,
                          transposed ? stored.width : stored.height, stored.channels, stored.depth));
    const Walk walk = walk_of(decoding->orientation, stored);
    const int pixel_bytes = stored.channels * depth_bytes(stored.depth);
    if (pixel_bytes == 1)
        copy_walking(decoding->picture.image, stored.data, walk, 1);
    else if (pixel_bytes == 3)
        copy_walking(decoding->picture.image, stored.data, walk, 3);
    else
        copy_walking(decoding->picture.image, stored.data, walk, pixel_bytes);
    pool_release(decoding->pool, stored.data);
    return STATUS_OK;
}
