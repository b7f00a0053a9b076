/* PNG, through libpng's classic interface, which leaves sample values alone where the simple one applies
 * gamma. */
#include <png.h>
#include <zlib.h>

#include "server/codec/decoder.h"
#include "server/codec/encode.h"

typedef struct {
    Decoding *decoding;
    Bytes unread;
} Reader;

static void on_read_error(png_structp png, const char *message) {
    const Reader *reader = png_get_error_ptr(png);
    (void)FAIL_DAMAGED(reader->decoding, message);
    png_longjmp(png, 1);
}

static void ignore_warning(png_structp png, const char *message) {
}

static void read_bytes(png_structp png, png_bytep target, size_t count) {
    Reader *reader = png_get_io_ptr(png);
    if (count > reader->unread.size) {
        (void)FAIL_CUT_SHORT(reader->decoding);
        png_longjmp(png, 1);
    }
    memcpy(target, reader->unread.data, count);
    reader->unread = bytes_after(reader->unread, count);
}

static Status read_png(Decoding *decoding, png_structp png, png_infop info) {
    if (setjmp(png_jmpbuf(png)))
        return decoding->pool->problem->status;
    /* Text and colour profiles are not used, and may inflate to any size. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(png, info);
    const int64_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    TRY(decoding_set_size(decoding, width, height, 1, DEPTH_U8));
    png_set_expand(png);
    png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    TRY(decoding_allocate(decoding, width, height, png_get_channels(png, info),
                          png_get_bit_depth(png, info) == 16 ? DEPTH_U16 : DEPTH_U8));
    decoding->picture.has_alpha = png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA;
    for (int64_t row = 0; row < passes * height; row++)
        png_read_row(
            png, (png_bytep)decoding->picture.image.data + row % height * png_get_rowbytes(png, info), NULL);
    png_read_end(png, info);
    png_bytep exif;
    png_uint_32 exif_size;
    if (png_get_eXIf_1(png, info, &exif_size, &exif))
        decoding_read_exif(decoding, bytes_of(exif, exif_size));
    return STATUS_OK;
}

Status decode_png(Decoding *decoding) {
    Reader reader = {decoding, decoding->file};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &reader, on_read_error, ignore_warning);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &reader, read_bytes);
    const Status status = info ? read_png(decoding, png, info) : FAIL_NO_MEMORY(decoding->pool->problem);
    png_destroy_read_struct(&png, &info, NULL);
    return status;
}

typedef struct {
    uint8_t *data;
    size_t size, capacity;
} Writer;

static void write_bytes(png_structp png, png_bytep source, size_t count) {
    Writer *writer = png_get_io_ptr(png);
    if (count > writer->capacity - writer->size)
        png_longjmp(png, 1);
    memcpy(writer->data + writer->size, source, count);
    writer->size += count;
}

static void flush_nothing(png_structp png) {
}

/* The Sub filter with run-length coding takes half the time of zlib's fastest level, at about its size. */
static bool write_png(png_structp png, png_infop info, const Image *image) {
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                       PNG_COLOR_TYPE_RGB_ALPHA};
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_IHDR(png, info, (png_uint_32)image->width, (png_uint_32)image->height,
                 8 * depth_bytes(image->depth), colour_types[image->channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
    png_set_compression_strategy(png, Z_RLE);
    png_write_info(png, info);
    png_set_swap(png);
    for (size_t y = 0; y < (size_t)image->height; y++)
        png_write_row(png, (png_const_bytep)image->data + y * png_get_rowbytes(png, info));
    png_write_end(png, NULL);
    return true;
}

Status encode_png(Pool *pool, Image image, Bytes *file) {
    if (image.depth == DEPTH_F32 || image.channels > 4)
        return FAIL(
            pool->problem, STATUS_INVALID, "wrong_format",
            "PNG holds at most 4 channels of 8 or 16 bits, and this result does not fit. Ask for TIFF.");
    const size_t filtered = image_bytes(image) + (size_t)image.height;
    Writer writer = {.capacity = filtered + filtered / 4 + 1024};
    TRY(POOL_ALLOC(pool, writer.data, writer.capacity));
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, ignore_warning);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, &writer, write_bytes, flush_nothing);
    const bool written = info && write_png(png, info, &image);
    png_destroy_write_struct(&png, &info);
    *file = bytes_of(writer.data, writer.size);
    return written ? STATUS_OK : FAIL_NO_MEMORY(pool->problem);
}
