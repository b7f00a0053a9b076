/* Picks the decoder for a file. */
#include <glib.h>

#include "server/base/limits.h"
#include "server/codec/decoder.h"

typedef struct {
    const char *name;
    size_t offset;
    const char *signature;
    size_t signature_bytes;
    Status (*decode)(Decoding *decoding); /* NULL for a format that is only named in the refusal */
} Format;

#define AT(offset, signature) offset, signature, sizeof(signature) - 1

static const Format FORMATS[] = {
    {"JPEG", AT(0, "\xFF\xD8\xFF"), decode_jpeg},
    {"PNG", AT(0, "\x89PNG"), decode_png},
    {"raw", AT(0, RAW_SIGNATURE), decode_raw},
    {"PGM", AT(0, "P5"), decode_pnm},
    {"PPM", AT(0, "P6"), decode_pnm},
    {"PGM", AT(0, "P2"), decode_pnm},
    {"PPM", AT(0, "P3"), decode_pnm},
    {"Canon raw", AT(0, "II*\0\x10\0\0\0CR")},
    {"TIFF", AT(0, "II*\0"), decode_tiff},
    {"TIFF", AT(0, "MM\0*"), decode_tiff},
    {"TIFF", AT(0, "II+\0"), decode_tiff},
    {"TIFF", AT(0, "MM\0+"), decode_tiff},
    {"WebP", AT(8, "WEBP"), decode_webp},
    {"BMP", AT(0, "BM"), decode_bmp},
    {"GIF", AT(0, "GIF8"), decode_gif},
    {"AVIF", AT(4, "ftypavi")},
    {"HEIC", AT(4, "ftyphe")},
    {"HEIC", AT(4, "ftypmif1")},
    {"Canon raw", AT(4, "ftypcrx")},
    {"Fujifilm raw", AT(0, "FUJIFILM")},
    {"Olympus raw", AT(0, "IIRO")},
    {"Panasonic raw", AT(0, "IIU\0")},
    {"AVI video", AT(8, "AVI ")},
    {"MP4 or QuickTime video", AT(4, "ftyp")},
    {"WebM or Matroska video", AT(0, "\x1A\x45\xDF\xA3")},
    {"JPEG XL", AT(0, "\xFF\x0A")},
    {"JPEG XL", AT(4, "JXL ")},
    {"JPEG 2000", AT(4, "jP  ")},
    {"OpenEXR", AT(0, "\x76\x2F\x31\x01")},
    {"PBM", AT(0, "P4\n")},
    {"NumPy", AT(0, "\x93NUMPY")},
    {"HTML", AT(0, "<!DOCTYPE html")},
    {"HTML", AT(0, "<!doctype html")},
    {"HTML", AT(0, "<html")},
    {"Photoshop", AT(0, "8BPS")},
    {"DICOM", AT(128, "DICM")},
    {"PDF", AT(0, "%PDF")},
    {"SVG", AT(0, "<svg")},
    {"SVG or XML", AT(0, "<?xml")},
    {"ZIP", AT(0, "PK\x03\x04")},
};

static const Format *find_format(Bytes file) {
    for (const Format *format = FORMATS; format < FORMATS + LENGTH_OF(FORMATS); format++)
        if (bytes_start_with(bytes_after(file, format->offset),
                             bytes_of(format->signature, format->signature_bytes)))
            return format;
    return NULL;
}

bool picture_recognised(Bytes file) {
    return find_format(file) != NULL;
}

Status decoding_set_size(Decoding *decoding, int64_t width, int64_t height, int channels, Depth depth) {
    if (width < 1 || height < 1 || channels < 1)
        return FAIL_DAMAGED(decoding, "it has no pixels");
    if (width > MOST_IMAGE_SIDE || height > MOST_IMAGE_SIDE ||
        (size_t)(width * height) > decoding->options.most_pixels)
        return FAIL(decoding->pool->problem, STATUS_TOO_LARGE, "image_too_large",
                    "The image is %lld x %lld. The limits are %d pixels a side and %zu megapixels "
                    "(--max-megapixels). Shrink it.",
                    (long long)width, (long long)height, MOST_IMAGE_SIDE,
                    decoding->options.most_pixels / 1000000);
    if (channels - decoding->picture.has_alpha > MOST_BANDS)
        return FAIL(decoding->pool->problem, STATUS_TOO_LARGE, "image_too_large",
                    "The image has %d bands. The limit is %d.", channels - decoding->picture.has_alpha,
                    MOST_BANDS);
    decoding->picture.image = (Image){NULL, (int)width, (int)height, channels, depth};
    return STATUS_OK;
}

Status decoding_allocate(Decoding *decoding, int64_t width, int64_t height, int channels, Depth depth) {
    TRY(decoding_set_size(decoding, width, height, channels, depth));
    Image *image = &decoding->picture.image;
    image->data = pool_alloc(decoding->pool, image_bytes(*image));
    return image->data ? STATUS_OK : pool_failure(decoding->pool);
}

/* A path, a URL or base64 that was sent in place of the bytes. */
static bool is_text(Bytes file) {
    enum { LOOKED_AT = 256 };
    for (size_t i = 0; i < MIN(file.size, LOOKED_AT); i++)
        if (!g_ascii_isprint(file.data[i]) && !g_ascii_isspace(file.data[i]))
            return false;
    return true;
}

Status picture_decode(Pool *pool, Bytes file, DecodeOptions options, Picture *picture) {
    if (file.size == 0)
        return FAIL(pool->problem, STATUS_INVALID, "no_image", "The image is empty. Send the file's bytes.");
    const Format *format = find_format(file);
    if (!format && is_text(file))
        return FAIL(
            pool->problem, STATUS_UNSUPPORTED, "unsupported_format",
            "This is text, in no known image format. Send the file's bytes (with curl, put @ before its "
            "name), or base64 in JSON.");
    if (!format || !format->decode)
        return FAIL(pool->problem, STATUS_UNSUPPORTED, "unsupported_format",
                    "The file is %s. Send JPEG, PNG, WebP, TIFF, BMP, GIF, PGM or PPM.",
                    format ? format->name : "in no known image format");
    Decoding decoding = {pool, file, format->name, options};
    Status status = format->decode(&decoding);
    if (status == STATUS_OK)
        status = decoding_orient(&decoding);
    if (status == STATUS_OK)
        *picture = decoding.picture;
    else
        pool_release(pool, decoding.picture.image.data);
    return status;
}
