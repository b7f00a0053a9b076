/* Damage that libtiff passes over: it skips Deflate's checksum if a block has too much data, and accepts a
 * fax block with too little. */
#include <libdeflate.h>

#include "server/codec/tiff_file.h"

typedef struct {
    TIFF *tiff;
    Bytes file;
    uint8_t *block;
    size_t block_bytes;
    struct libdeflate_decompressor *inflater;
} Inspection;

static bool is_short_strip(TIFF *tiff, uint32_t index) {
    uint32_t height = 0, rows = 0;
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &rows);
    return !TIFFIsTiled(tiff) && rows > 0 && rows < height && height % rows > 0 &&
           index % (height / rows + 1) == height / rows;
}

static bool inflates(const Inspection *inspection, uint32_t index) {
    const Bytes rest = bytes_after(inspection->file, TIFFGetStrileOffset(inspection->tiff, index));
    const size_t stored = TIFFGetStrileByteCount(inspection->tiff, index);
    size_t inflated;
    /* A cut block is left for libtiff to report, and a sparse file omits blocks. */
    if (stored == 0 || stored > rest.size)
        return true;
    if (libdeflate_zlib_decompress(inspection->inflater, rest.data, stored, inspection->block,
                                   inspection->block_bytes, &inflated) != LIBDEFLATE_SUCCESS)
        return false;
    /* Some writers pad the last strip with rows, which only libtiff's slower decoder leaves off cleanly. */
    if (inflated == inspection->block_bytes && is_short_strip(inspection->tiff, index))
        TIFFSetField(inspection->tiff, TIFFTAG_DEFLATE_SUBCODEC, DEFLATE_SUBCODEC_ZLIB);
    return true;
}

/* The first pixel of the block's last row, after decoding over `fill`. */
static int last_row_over(const Inspection *inspection, uint32_t index, uint8_t fill) {
    TIFF *tiff = inspection->tiff;
    memset(inspection->block, fill, inspection->block_bytes);
    const tmsize_t bytes =
        (TIFFIsTiled(tiff) ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, index, inspection->block, -1);
    const tmsize_t row_bytes = TIFFIsTiled(tiff) ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff);
    return bytes >= row_bytes ? inspection->block[bytes - row_bytes] >> 7 : 0;
}

static bool fills_its_rows(const Inspection *inspection, uint32_t index) {
    return last_row_over(inspection, index, 0) == last_row_over(inspection, index, UINT8_MAX);
}

/* In a file whose bytes have their bits in reverse order, a copy with them put right. */
static Status find_compressed_bytes(Decoding *decoding, TIFF *tiff, Bytes *file) {
    uint16_t order = FILLORDER_MSB2LSB;
    TIFFGetField(tiff, TIFFTAG_FILLORDER, &order);
    *file = decoding->file;
    if (order != FILLORDER_LSB2MSB)
        return STATUS_OK;
    uint8_t *copy;
    TRY(POOL_ALLOC(decoding->pool, copy, file->size));
    file->data = memcpy(copy, file->data, file->size);
    TIFFReverseBits(copy, (tmsize_t)file->size);
    return STATUS_OK;
}

static void free_inflater(void *inflater) {
    libdeflate_free_decompressor(inflater);
}

Status tiff_check_blocks(Decoding *decoding, TIFF *tiff) {
    uint16_t compression = COMPRESSION_NONE;
    TIFFGetField(tiff, TIFFTAG_COMPRESSION, &compression);
    const bool deflate = compression == COMPRESSION_ADOBE_DEFLATE || compression == COMPRESSION_DEFLATE;
    if (!deflate && compression != COMPRESSION_CCITTFAX3 && compression != COMPRESSION_CCITTFAX4)
        return STATUS_OK;
    const bool tiled = TIFFIsTiled(tiff);
    Inspection inspection = {tiff, .block_bytes = (size_t)(tiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff))};
    if (deflate)
        TRY(find_compressed_bytes(decoding, tiff, &inspection.file));
    TRY(POOL_ALLOC(decoding->pool, inspection.block, inspection.block_bytes));
    inspection.inflater = pool_defer(decoding->pool, free_inflater, libdeflate_alloc_decompressor());
    if (!inspection.inflater)
        return FAIL_NO_MEMORY(decoding->pool->problem);
    for (uint32_t i = 0; i < (tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff)); i++)
        if (!(deflate ? inflates : fills_its_rows)(&inspection, i))
            return FAIL_DAMAGED(decoding, "a strip or tile does not decompress to its size and checksum");
    pool_release(decoding->pool, inspection.inflater);
    pool_release(decoding->pool, inspection.block);
    return STATUS_OK;
}
