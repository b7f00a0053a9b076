/* JPEG, through libjpeg-turbo. */
#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>
/* After jpeglib.h, which it needs. */
#include <jerror.h>

#include "server/codec/decoder.h"
#include "server/codec/encode.h"
#include "server/codec/jpeg_scan.h"

enum {
    MOST_SCANS = 200,                /* each costs a pass over the image; encoders write about ten */
    LEAST_DEVICE_PIXELS = 160 * 160, /* the host decodes a smaller image before the device has started */
    MOST_DEVICE_SIDE = 16384,
    EXIF_MARKER = JPEG_APP0 + 1,
    CMYK_CHANNELS = 4,
};

typedef struct {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
} Errors;

static void escape(j_common_ptr codec) {
    longjmp(((Errors *)codec->err)->escape, 1);
}

/* libjpeg only warns of lost data, and fills the gap with grey. The warnings let through here lose nothing.
 */
static void on_message(j_common_ptr codec, int level) {
    const int code = codec->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR && code != JWRN_NOT_SEQUENTIAL &&
        code != JWRN_ADOBE_XFORM)
        escape(codec);
}

static struct jpeg_error_mgr *catch_errors(Errors *errors) {
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = escape;
    errors->manager.emit_message = on_message;
    return &errors->manager;
}

static void limit_scans(j_common_ptr codec) {
    if (((j_decompress_ptr)codec)->input_scan_number > MOST_SCANS)
        ERREXIT(codec, JERR_BAD_PROG_SCRIPT);
}

static Status report(Decoding *decoding, j_common_ptr codec) {
    char message[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, message);
    switch (codec->err->msg_code) {
    case JWRN_JPEG_EOF:
    case JERR_INPUT_EOF:
        return FAIL_CUT_SHORT(decoding);
    case JERR_BAD_PRECISION:
    case JERR_SOF_UNSUPPORTED:
    case JERR_CONVERSION_NOTIMPL:
        return FAIL_VARIANT(decoding, message);
    case JERR_OUT_OF_MEMORY:
        return FAIL_NO_MEMORY(decoding->pool->problem);
    default:
        return FAIL_DAMAGED(decoding, message);
    }
}

/* The device reads only the common kind of file. */
static bool suits_device(const Decoding *decoding, j_decompress_ptr jpeg) {
    const jpeg_component_info *parts = jpeg->comp_info;
    bool plain = jpeg->jpeg_color_space == JCS_GRAYSCALE || jpeg->jpeg_color_space == JCS_YCbCr;
    for (int i = 0; i < jpeg->num_components; i++)
        plain &= parts[i].v_samp_factor <= parts[i].h_samp_factor &&
                 parts[i].h_samp_factor <= (i == 0 && jpeg->num_components > 1 ? 2 : 1);
    return plain && decoding->options.device_reads_jpeg && decoding->orientation <= 1 && !jpeg->arith_code &&
           !jpeg_has_multiple_scans(jpeg) &&
           (size_t)jpeg->image_width * jpeg->image_height >= LEAST_DEVICE_PIXELS &&
           max_i((int)jpeg->image_width, (int)jpeg->image_height) <= MOST_DEVICE_SIDE;
}

/* In place. Adobe's programs, and all that follow them, store the inks inverted. */
static void cmyk_to_rgb(Image *image, bool inverted) {
    uint8_t *bytes = image->data;
    const int flip = inverted ? 0 : UINT8_MAX;
    for (size_t i = 0; i < image_pixels(*image); i++) {
        const int white = bytes[CMYK_CHANNELS * i + 3] ^ flip;
        for (size_t c = 0; c < 3; c++)
            bytes[3 * i + c] = (uint8_t)(((bytes[CMYK_CHANNELS * i + c] ^ flip) * white + 127) / UINT8_MAX);
    }
    image->channels = 3;
}

/* libjpeg-turbo writes colour to an aligned row with stores that bypass the caches, and the job would then
 * wait on main memory for each pixel that it samples. So rows go through a buffer at an odd address. */
static void read_rows(j_decompress_ptr jpeg, uint8_t *pixels) {
    const size_t bytes = (size_t)jpeg->output_width * jpeg->output_components;
    JSAMPROW row = (JSAMPROW)jpeg->mem->alloc_small((j_common_ptr)jpeg, JPOOL_IMAGE, bytes + 1) + 1;
    for (; jpeg->output_scanline < jpeg->output_height; pixels += bytes) {
        jpeg_read_scanlines(jpeg, &row, 1);
        memcpy(pixels, row, bytes);
    }
}

static Status read_pixels(Decoding *decoding, j_decompress_ptr jpeg) {
    Image *image = &decoding->picture.image;
    /* A file of several scans is held whole as 16-bit coefficients, which must count against the budget. */
    const size_t held =
        jpeg_has_multiple_scans(jpeg) ? image_pixels(*image) * jpeg->num_components * sizeof(JCOEF) : 0;
    const void *reserved;
    TRY(pool_reserve(decoding->pool, held, &reserved));
    TRY(decoding_allocate(decoding, image->width, image->height, image->channels, DEPTH_U8));
    jpeg_start_decompress(jpeg);
    read_rows(jpeg, image->data);
    if (image->channels == CMYK_CHANNELS)
        cmyk_to_rgb(image, jpeg->saw_Adobe_marker);
    pool_release(decoding->pool, reserved);
    return STATUS_OK;
}

static Status read_jpeg(Decoding *decoding, j_decompress_ptr jpeg) {
    jpeg_mem_src(jpeg, decoding->file.data, decoding->file.size);
    jpeg_save_markers(jpeg, EXIF_MARKER, UINT16_MAX);
    jpeg_read_header(jpeg, TRUE);
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next) {
        const Bytes block = bytes_of(marker->data, marker->data_length);
        if (bytes_start_with(block, BYTES_LITERAL("Exif"))) {
            decoding_read_exif(decoding, block);
            break;
        }
    }
    if (decoding->options.need == PIXELS_GREY && jpeg->jpeg_color_space == JCS_YCbCr)
        jpeg->out_color_space = JCS_GRAYSCALE;
    jpeg_calc_output_dimensions(jpeg);
    TRY(decoding_set_size(decoding, jpeg->output_width, jpeg->output_height, jpeg->output_components,
                          DEPTH_U8));
    if (suits_device(decoding, jpeg))
        decoding->picture.scan = jpeg_scan_prepare(decoding->pool, jpeg);
    if (!decoding->picture.scan.data)
        return read_pixels(decoding, jpeg);
    decoding->picture.jpeg = decoding->file;
    return STATUS_OK;
}

static Status read_guarded(Decoding *decoding, j_decompress_ptr jpeg, Errors *errors) {
    if (setjmp(errors->escape))
        return report(decoding, (j_common_ptr)jpeg);
    jpeg_create_decompress(jpeg);
    struct jpeg_progress_mgr progress = {.progress_monitor = limit_scans};
    jpeg->progress = &progress;
    const Status status = read_jpeg(decoding, jpeg);
    jpeg->progress = NULL;
    return status;
}

Status decode_jpeg(Decoding *decoding) {
    Errors errors;
    struct jpeg_decompress_struct jpeg = {.err = catch_errors(&errors)};
    const Status status = read_guarded(decoding, &jpeg, &errors);
    jpeg_destroy_decompress(&jpeg);
    return status;
}

static bool write_guarded(j_compress_ptr jpeg, Errors *errors, Image image, int quality, uint8_t **data,
                          unsigned long *size) {
    if (setjmp(errors->escape))
        return false;
    jpeg_create_compress(jpeg);
    jpeg_mem_dest(jpeg, data, size);
    jpeg->image_width = (JDIMENSION)image.width;
    jpeg->image_height = (JDIMENSION)image.height;
    jpeg->input_components = image.channels;
    jpeg->in_color_space = image.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, quality, TRUE);
    jpeg_start_compress(jpeg, TRUE);
    while (jpeg->next_scanline < jpeg->image_height) {
        JSAMPROW row = (JSAMPROW)image.data + (size_t)jpeg->next_scanline * image.width * image.channels;
        jpeg_write_scanlines(jpeg, &row, 1);
    }
    jpeg_finish_compress(jpeg);
    return true;
}

Status encode_jpeg(Pool *pool, Image image, int quality, Bytes *file) {
    if (image.depth != DEPTH_U8 || (image.channels != 1 && image.channels != 3))
        return FAIL(pool->problem, STATUS_INVALID, "wrong_format",
                    "JPEG holds only 8-bit grey or RGB, which this result is not. Ask for PNG or TIFF.");
    /* libjpeg-turbo's own bound: whole 16 x 16 blocks at two bytes a sample of 4:2:0, and the headers. */
    unsigned long size = (size_t)divide_up(image.width, 16) * divide_up(image.height, 16) * 256 * 3 + 2048;
    uint8_t *data;
    TRY(POOL_ALLOC(pool, data, size));
    Errors errors;
    struct jpeg_compress_struct jpeg = {.err = catch_errors(&errors)};
    const bool written = write_guarded(&jpeg, &errors, image, quality, &data, &size);
    jpeg_destroy_compress(&jpeg);
    *file = bytes_of(data, size);
    return written ? STATUS_OK : FAIL_NO_MEMORY(pool->problem);
}
