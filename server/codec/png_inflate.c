#include "server/codec/png_inflate.h"

#include <glib.h>
#include <libdeflate.h>
#include <png.h>

enum {
    SIGNATURE_BYTES = 8,
    WORD = 4,
    CHUNK_HEAD = 2 * WORD, /* length and type; a CRC follows the data */
    CHUNK_FRAME = CHUNK_HEAD + WORD,
    ZLIB_HEAD = 2,
    BLOCK_HEAD = 5,
    MOST_BLOCK_BYTES = UINT16_MAX,
    MOST_ROW_BYTES = 32 << 20, /* of all rows together, which are held beside the pixels */
};

/* A file, cut around its run of IDAT chunks. */
typedef struct {
    Bytes before, run, after;
} Parts;

/* The size of the filtered rows, or 0 if the file is not to be inflated here. */
static size_t filtered_bytes(Bytes file, size_t most_pixels) {
    enum { WIDTH = 16, HEIGHT = 20, BITS = 24, COLOUR_TYPE = 25, INTERLACE = 28 };
    static const uint8_t channels[] = {1, 0, 3, 1, 2, 0, 4};
    const uint8_t *header = file.data;
    if (file.size <= INTERLACE || header[INTERLACE] || header[COLOUR_TYPE] >= sizeof channels)
        return 0;
    const uint64_t width = png_get_uint_32(header + WIDTH), height = png_get_uint_32(header + HEIGHT);
    if (width * height > most_pixels)
        return 0;
    const uint64_t bytes = height * (1 + (width * channels[header[COLOUR_TYPE]] * header[BITS] + 7) / 8);
    return bytes <= MOST_ROW_BYTES ? bytes : 0;
}

/* Takes the next chunk from `rest`, if it is whole and its CRC is right. */
static bool take_chunk(Bytes *rest, Bytes *chunk) {
    if (rest->size < CHUNK_FRAME || png_get_uint_32(rest->data) > rest->size - CHUNK_FRAME)
        return false;
    const size_t length = png_get_uint_32(rest->data);
    *chunk = bytes_of(rest->data, CHUNK_FRAME + length);
    *rest = bytes_after(*rest, chunk->size);
    return libdeflate_crc32(0, chunk->data + WORD, WORD + length) ==
           png_get_uint_32(chunk->data + CHUNK_HEAD + length);
}

static bool has_type(Bytes chunk, const char *type) {
    return memcmp(chunk.data + WORD, type, WORD) == 0;
}

static bool find_parts(Bytes file, Parts *parts) {
    Bytes rest = bytes_after(file, SIGNATURE_BYTES), chunk, run = {0};
    do {
        if (!take_chunk(&rest, &chunk))
            return false;
        if (!has_type(chunk, "IDAT"))
            continue;
        if (run.data && run.data + run.size != chunk.data)
            return false;
        run = bytes_of(run.data ? run.data : chunk.data, run.size + chunk.size);
    } while (!has_type(chunk, "IEND"));
    if (!run.data)
        return false;
    const uint8_t *end = run.data + run.size;
    *parts = (Parts){bytes_of(file.data, (size_t)(run.data - file.data)), run,
                     bytes_of(end, (size_t)(chunk.data + chunk.size - end))};
    return true;
}

/* Whether the chunks hold exactly `size` bytes with the right Adler-32. `joined` is as large as the run. */
static bool inflate_run(Bytes run, uint8_t *joined, uint8_t *rows, size_t size) {
    uint8_t *end = joined;
    for (size_t length; run.size > 0; run = bytes_after(run, CHUNK_FRAME + length)) {
        length = png_get_uint_32(run.data);
        end = mempcpy(end, run.data + CHUNK_HEAD, length);
    }
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    const bool whole = inflater && libdeflate_zlib_decompress(inflater, joined, (size_t)(end - joined), rows,
                                                              size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return whole;
}

static size_t stored_stream_bytes(size_t size) {
    return ZLIB_HEAD + (size + MOST_BLOCK_BYTES - 1) / MOST_BLOCK_BYTES * BLOCK_HEAD + size + WORD;
}

/* Writes one IDAT chunk of stored blocks, and returns its end. The rows may lie further on in the buffer. */
static uint8_t *write_stored(uint8_t *out, Bytes rows) {
    const uint32_t adler = libdeflate_adler32(1, rows.data, rows.size);
    png_save_uint_32(out, (uint32_t)stored_stream_bytes(rows.size));
    out = mempcpy(out + WORD, "IDAT\x78\x01", WORD + ZLIB_HEAD);
    for (size_t size; rows.size > 0; rows = bytes_after(rows, size)) {
        size = MIN(rows.size, MOST_BLOCK_BYTES);
        const uint8_t head[BLOCK_HEAD] = {size == rows.size, (uint8_t)size, (uint8_t)(size >> 8),
                                          (uint8_t)~size, (uint8_t)(~size >> 8)};
        out = (uint8_t *)memmove(mempcpy(out, head, sizeof head), rows.data, size) + size;
    }
    png_save_uint_32(out, adler);
    png_save_uint_32(out + WORD, 0);
    return out + WORD + WORD;
}

Status png_inflate(Pool *pool, Bytes file, size_t most_pixels, Bytes *copy) {
    *copy = (Bytes){0};
    const size_t size = filtered_bytes(file, most_pixels);
    Parts parts;
    if (size == 0 || !find_parts(file, &parts))
        return STATUS_OK;
    const size_t total = parts.before.size + CHUNK_FRAME + stored_stream_bytes(size) + parts.after.size;
    uint8_t *buffer = pool_alloc_unpinned(pool, total + parts.run.size);
    if (!buffer)
        return pool_failure(pool);
    uint8_t *rows = buffer + total - size;
    if (!inflate_run(parts.run, buffer + total, rows, size)) {
        pool_release(pool, buffer);
        return STATUS_OK;
    }
    uint8_t *end = write_stored(mempcpy(buffer, parts.before.data, parts.before.size), bytes_of(rows, size));
    memcpy(end, parts.after.data, parts.after.size);
    *copy = bytes_of(buffer, total);
    return STATUS_OK;
}
