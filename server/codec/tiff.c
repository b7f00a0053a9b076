/* TIFF, through libtiff. Grey, RGB and band data keep their samples; palettes, inks and the like become RGB.
 */
#include <glib.h>

#include "gpu/kernels/image/pixel.h"
#include "server/codec/encode.h"
#include "server/codec/tiff_file.h"

enum { MOST_TILE_SIDE = 8192, MOST_PREVIEWS = 8, HEADER_BYTES = 4096 };

typedef struct {
    Decoding *decoding;
    TiffFile file;
    TIFF *tiff;
    uint32_t width, height;
    uint16_t samples, bits, sample_format, photometric, planar;
    bool premultiplied;
} Reader;

/* Kinds of sample that no depth holds, such as the signed ones of heights and reflectances, become floats. */
typedef void Converter(float *target, const void *source, size_t count);

#define CONVERTER(type) \
    static void from_##type(float *target, const void *source, size_t count) { \
        for (size_t i = 0; i < count; i++) \
            target[i] = (float)((const type *)source)[i]; \
    }
CONVERTER(int8_t)
CONVERTER(int16_t)
CONVERTER(int32_t)
CONVERTER(uint32_t)
CONVERTER(double)

static Converter *converter_of(const Reader *reader) {
    static const struct {
        uint16_t format, bits;
        Converter *convert;
    } kinds[] = {{SAMPLEFORMAT_INT, 8, from_int8_t},
                 {SAMPLEFORMAT_INT, 16, from_int16_t},
                 {SAMPLEFORMAT_INT, 32, from_int32_t},
                 {SAMPLEFORMAT_UINT, 32, from_uint32_t},
                 {SAMPLEFORMAT_IEEEFP, 64, from_double}};
    for (int i = 0; i < LENGTH_OF(kinds); i++)
        if (kinds[i].format == reader->sample_format && kinds[i].bits == reader->bits)
            return kinds[i].convert;
    return NULL;
}

static Status report(const Reader *reader) {
    if (reader->file.overrun)
        return FAIL_CUT_SHORT(reader->decoding);
    return FAIL_DAMAGED(reader->decoding,
                        reader->file.error[0] ? reader->file.error : "its layout is not valid");
}

/* Copies a strip or tile to its place. A planar one holds only channel `plane`. */
static void place_block(Image image, const uint8_t *block, Rect place, bool planar, int plane) {
    const size_t sample = (size_t)depth_bytes(image.depth), pixel = sample * (size_t)image.channels;
    const Rect visible = rect_intersect(place, (Rect){0, 0, image.width, image.height});
    for (size_t y = 0; y < (size_t)visible.height; y++) {
        uint8_t *target = (uint8_t *)image.data + ((place.y + y) * image.width + place.x) * pixel;
        const uint8_t *source = block + y * (size_t)place.width * (planar ? sample : pixel);
        if (!planar)
            memcpy(target, source, (size_t)visible.width * pixel);
        for (size_t x = 0; planar && x < (size_t)visible.width; x++)
            memcpy(target + x * pixel + (size_t)plane * sample, source + x * sample, sample);
    }
}

static uint32_t block_index(TIFF *tiff, Rect place, int plane) {
    const uint32_t x = (uint32_t)place.x, y = (uint32_t)place.y;
    return TIFFIsTiled(tiff) ? TIFFComputeTile(tiff, x, y, 0, (uint16_t)plane)
                             : TIFFComputeStrip(tiff, y, (uint16_t)plane);
}

/* GDAL's sparse files leave out the blocks that have no data. */
static bool is_left_out(TIFF *tiff, uint32_t index) {
    int no_count = 0, no_offset = 0;
    return TIFFGetStrileByteCountWithErr(tiff, index, &no_count) == 0 &&
           TIFFGetStrileOffsetWithErr(tiff, index, &no_offset) == 0 && !no_count && !no_offset;
}

/* The zeros keep a decoder that stops early from showing what the memory held before. */
static bool read_block(TIFF *tiff, uint32_t index, void *block, size_t bytes) {
    memset(block, 0, bytes);
    return (TIFFIsTiled(tiff) ? TIFFReadEncodedTile
                              : TIFFReadEncodedStrip)(tiff, index, block, (tmsize_t)bytes) == (tmsize_t)bytes;
}

/* GDAL's tag for the value that stands for no data. libtiff gives a count only with tags that it does not
 * know. */
static bool read_no_data_value(TIFF *tiff, double *value) {
    const TIFFField *field = TIFFFindField(tiff, TIFFTAG_GDAL_NODATA, TIFF_ANY);
    const char *text = NULL;
    uint32_t count = 0;
    if (!field || TIFFFieldDataType(field) != TIFF_ASCII)
        return false;
    if (TIFFFieldPassCount(field))
        TIFFGetField(tiff, TIFFTAG_GDAL_NODATA, &count, &text);
    else if (TIFFGetField(tiff, TIFFTAG_GDAL_NODATA, &text))
        count = (uint32_t)strlen(text);
    g_autofree char *copy = g_strndup(text ? text : "", count);
    char *end;
    *value = g_ascii_strtod(copy, &end);
    return end > copy;
}

static Status read_block_size(const Reader *reader, Rect *block) {
    uint32_t across = reader->width, down = reader->height;
    if (TIFFIsTiled(reader->tiff)) {
        TIFFGetField(reader->tiff, TIFFTAG_TILEWIDTH, &across);
        TIFFGetField(reader->tiff, TIFFTAG_TILELENGTH, &down);
        if (across > MOST_TILE_SIDE || down > MOST_TILE_SIDE)
            return FAIL_VARIANT(reader->decoding, "its tiles are over 8192 pixels a side");
    } else if (TIFFGetField(reader->tiff, TIFFTAG_ROWSPERSTRIP, &down) && down > reader->height) {
        down = reader->height;
    }
    *block = (Rect){0, 0, (int)across, (int)down};
    return across > 0 && down > 0 ? STATUS_OK : report(reader);
}

/* Blocks that the file leaves out get the value `absent`. */
static Status read_blocks(const Reader *reader, Rect size, float absent) {
    Pool *pool = reader->decoding->pool;
    const Image image = reader->decoding->picture.image;
    const bool planar = reader->planar == PLANARCONFIG_SEPARATE;
    const size_t row_samples = (size_t)size.width * (size_t)(planar ? 1 : image.channels);
    Converter *convert = converter_of(reader);
    uint8_t *stored;
    float *floats = NULL;
    TRY(POOL_ALLOC(pool, stored, row_samples * size.height * reader->bits / 8));
    if (convert)
        TRY(POOL_ALLOC(pool, floats, row_samples * size.height));
    uint8_t *block = convert ? (uint8_t *)floats : stored;
    const int columns = divide_up(image.width, size.width);
    const int blocks = columns * divide_up(image.height, size.height);
    for (int i = 0; i < blocks * (planar ? image.channels : 1); i++) {
        const Rect place = {i % blocks % columns * size.width, i % blocks / columns * size.height, size.width,
                            size.height};
        const int rows = TIFFIsTiled(reader->tiff) ? size.height : min_i(size.height, image.height - place.y);
        const size_t count = row_samples * (size_t)rows;
        const uint32_t index = block_index(reader->tiff, place, i / blocks);
        if (is_left_out(reader->tiff, index))
            for (size_t sample = 0; sample < count; sample++)
                sample_store(block, image.depth, sample, absent);
        else if (!read_block(reader->tiff, index, stored, count * reader->bits / 8))
            return report(reader);
        else if (convert)
            convert(floats, stored, count);
        place_block(image, block, place, planar, i / blocks);
    }
    pool_release(pool, floats);
    pool_release(pool, stored);
    return STATUS_OK;
}

static void divide_by_alpha(Image image) {
    const float opaque = image.depth == DEPTH_F32 ? 1 : image.depth == DEPTH_U16 ? UINT16_MAX : UINT8_MAX;
    for (size_t pixel = 0; pixel < image_pixels(image); pixel++) {
        const size_t first = pixel * (size_t)image.channels, last = first + (size_t)image.channels - 1;
        const float alpha = sample_at(image.data, image.depth, last);
        for (size_t i = first; alpha > 0 && alpha < opaque && i < last; i++)
            sample_store(image.data, image.depth, i, sample_at(image.data, image.depth, i) * opaque / alpha);
    }
}

static Status read_samples(const Reader *reader, Rect block_size, Depth depth) {
    Decoding *decoding = reader->decoding;
    double no_data = 0;
    const bool has_no_data = read_no_data_value(reader->tiff, &no_data);
    TRY(decoding_allocate(decoding, reader->width, reader->height, reader->samples, depth));
    TRY(read_blocks(reader, block_size, has_no_data && depth == DEPTH_F32 ? NAN : (float)no_data));
    if (reader->premultiplied && !converter_of(reader))
        divide_by_alpha(decoding->picture.image);
    return has_no_data ? decoding_mark_no_data(decoding, no_data) : STATUS_OK;
}

static Status render_colour(const Reader *reader, Rect block_size, TIFFRGBAImage *renderer) {
    Decoding *decoding = reader->decoding;
    const size_t block_bytes = (size_t)block_size.width * (size_t)block_size.height * reader->samples;
    const void *reserved;
    TRY(pool_reserve(decoding->pool, block_bytes, &reserved));
    TRY(decoding_allocate(decoding, reader->width, reader->height, 4, DEPTH_U8));
    Image *image = &decoding->picture.image;
    renderer->req_orientation = renderer->orientation; /* which leaves the rows as they are stored */
    if (!TIFFRGBAImageGet(renderer, image->data, reader->width, reader->height))
        return report(reader);
    pool_release(decoding->pool, reserved);
    image->channels = 3;
    for (size_t i = 1; i < image_pixels(*image); i++)
        memmove((uint8_t *)image->data + 3 * i, (uint8_t *)image->data + 4 * i, 3);
    return STATUS_OK;
}

static Status read_as_colour(const Reader *reader, Rect block_size) {
    char reason[1024];
    TIFFRGBAImage renderer;
    if (reader->decoding->picture.has_alpha)
        return FAIL_VARIANT(reader->decoding, "alpha goes only with grey or RGB samples of 8 bits or more");
    if (!TIFFRGBAImageBegin(&renderer, reader->tiff, true, reason))
        return FAIL_VARIANT(reader->decoding, reason);
    const Status status = render_colour(reader, block_size, &renderer);
    TIFFRGBAImageEnd(&renderer);
    return status;
}

static void read_tags(Reader *reader) {
    TIFF *tiff = reader->tiff;
    uint16_t orientation = ORIENTATION_TOPLEFT, extra_count = 0, *extras = NULL;
    reader->photometric = PHOTOMETRIC_MINISBLACK;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &reader->width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &reader->height);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &reader->photometric);
    TIFFGetField(tiff, TIFFTAG_ORIENTATION, &orientation);
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &reader->samples);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &reader->bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &reader->sample_format);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &reader->planar);
    reader->decoding->orientation = orientation;
    reader->decoding->picture.has_alpha =
        extra_count > 0 && extras[extra_count - 1] != EXTRASAMPLE_UNSPECIFIED;
    reader->premultiplied = extra_count > 0 && extras[extra_count - 1] == EXTRASAMPLE_ASSOCALPHA;
}

/* Overviews and thumbnails are smaller. A second page of the same size may be a band, a frame or a layer. */
static bool has_second_page(const Reader *reader) {
    uint32_t width = 0, subfile = 0;
    if (!TIFFReadDirectory(reader->tiff))
        return false;
    TIFFGetField(reader->tiff, TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetField(reader->tiff, TIFFTAG_SUBFILETYPE, &subfile);
    return width == reader->width && !(subfile & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
}

/* ImageJ gives a large stack one directory, and the number of its images in the description. */
static bool is_stack(TIFF *tiff) {
    uint32_t depth = 1;
    const char *text = "";
    TIFFGetField(tiff, TIFFTAG_IMAGEDEPTH, &depth);
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
    const char *images = g_str_has_prefix(text, "ImageJ=") ? strstr(text, "\nimages=") : NULL;
    return depth > 1 || (images && g_ascii_strtoll(images + strlen("\nimages="), NULL, 10) > 1);
}

/* Cameras' raw files (DNG, NEF, ARW) are TIFF with a preview on the first page and the photo under it. */
static Status find_main_page(Reader *reader) {
    uint16_t subpage_count = 0;
    const uint64_t *subpages;
    TIFFGetField(reader->tiff, TIFFTAG_SUBIFD, &subpage_count, &subpages);
    for (int page = 0; page < MOST_PREVIEWS; page++) {
        uint32_t subfile = 0;
        TIFFGetField(reader->tiff, TIFFTAG_SUBFILETYPE, &subfile);
        if (!(subfile & FILETYPE_REDUCEDIMAGE))
            return STATUS_OK;
        if (!TIFFReadDirectory(reader->tiff))
            break;
    }
    /* An overview that was saved alone. */
    if (subpage_count == 0)
        return !reader->file.overrun && TIFFSetDirectory(reader->tiff, 0) ? STATUS_OK : report(reader);
    return FAIL_VARIANT(reader->decoding, "its pages are only previews, as in a camera's raw file");
}

static Status check_variant(Reader *reader) {
    uint16_t compression = COMPRESSION_NONE;
    TIFFGetField(reader->tiff, TIFFTAG_COMPRESSION, &compression);
    if (!TIFFIsCODECConfigured(compression))
        return FAIL_VARIANT(reader->decoding, "libtiff lacks its compression");
    if (is_stack(reader->tiff))
        return FAIL_VARIANT(reader->decoding, "it is a stack, where bands belong in one page as samples");
    if (reader->photometric == PHOTOMETRIC_CFA)
        return FAIL_VARIANT(reader->decoding, "it is a camera's raw file");
    return STATUS_OK;
}

static Status read_pixels(const Reader *reader, Rect block_size) {
    const bool samples =
        reader->photometric == PHOTOMETRIC_MINISBLACK || reader->photometric == PHOTOMETRIC_RGB;
    const bool whole =
        reader->sample_format == SAMPLEFORMAT_UINT || reader->sample_format == SAMPLEFORMAT_VOID;
    if (samples && whole && (reader->bits == 8 || reader->bits == 16))
        return read_samples(reader, block_size, reader->bits == 8 ? DEPTH_U8 : DEPTH_U16);
    if (samples &&
        ((reader->sample_format == SAMPLEFORMAT_IEEEFP && reader->bits == 32) || converter_of(reader)))
        return read_samples(reader, block_size, DEPTH_F32);
    if (whole && reader->bits <= 8)
        return read_as_colour(reader, block_size);
    return FAIL_VARIANT(reader->decoding,
                        samples ? "its samples are not integers of 8, 16 or 32 bits, or floats of 32 or 64"
                                : "such samples must be RGB, or grey with black as zero");
}

static Status read_tiff(Reader *reader) {
    Rect block_size;
    TRY(find_main_page(reader));
    read_tags(reader);
    TRY(check_variant(reader));
    TRY(decoding_set_size(reader->decoding, reader->width, reader->height, reader->samples, DEPTH_U8));
    TRY(read_block_size(reader, &block_size));
    TRY(tiff_check_blocks(reader->decoding, reader->tiff));
    TRY(read_pixels(reader, block_size));
    if (reader->file.lost_data)
        return report(reader);
    if (has_second_page(reader))
        return FAIL_VARIANT(reader->decoding,
                            "it has several pages, where bands belong in one page as samples");
    return STATUS_OK;
}

Status decode_tiff(Decoding *decoding) {
    /* libtiff copies a compressed strip, which may be the whole file. */
    const void *reserved;
    TRY(pool_reserve(decoding->pool, decoding->file.size, &reserved));
    Reader reader = {decoding, {(uint8_t *)decoding->file.data, decoding->file.size}};
    reader.tiff = tiff_file_open(&reader.file, "rm");
    const Status status = reader.tiff ? read_tiff(&reader) : report(&reader);
    if (reader.tiff)
        TIFFClose(reader.tiff);
    pool_release(decoding->pool, reserved);
    return status;
}

static bool write_tiff(TIFF *tiff, Image image, bool has_alpha) {
    const bool rgb = image.channels - has_alpha == 3;
    const int extra_count = image.channels - (rgb ? 3 : 1);
    uint16_t extras[UINT8_MAX] = {EXTRASAMPLE_UNSPECIFIED};
    if (has_alpha && extra_count > 0)
        extras[extra_count - 1] = EXTRASAMPLE_UNASSALPHA;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, image.width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, image.height);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, image.height);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, image.channels);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * depth_bytes(image.depth));
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
                 image.depth == DEPTH_F32 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    if (extra_count > 0)
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, extra_count, extras);
    return TIFFWriteRawStrip(tiff, 0, image.data, (tmsize_t)image_bytes(image)) >= 0 &&
           TIFFWriteDirectory(tiff);
}

Status encode_tiff(Pool *pool, Image image, bool has_alpha, Bytes *file) {
    TiffFile memory = {.capacity = image_bytes(image) + HEADER_BYTES};
    TRY(POOL_ALLOC(pool, memory.data, memory.capacity));
    TIFF *tiff = tiff_file_open(&memory, memory.capacity > UINT32_MAX ? "w8" : "w");
    const bool written = tiff && write_tiff(tiff, image, has_alpha);
    if (tiff)
        TIFFClose(tiff);
    *file = bytes_of(memory.data, memory.size);
    return written ? STATUS_OK : FAIL_NO_MEMORY(pool->problem);
}
