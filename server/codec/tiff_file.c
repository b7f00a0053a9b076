#include "server/codec/tiff_file.h"

#include <glib.h>

/* Bounds what a forged header can make libtiff allocate. */
static const tmsize_t LARGEST_ALLOCATION = (tmsize_t)1 << 29;

static tmsize_t read_bytes(thandle_t handle, void *target, tmsize_t wanted) {
    TiffFile *file = handle;
    const size_t count = MIN((size_t)wanted, file->size - MIN(file->position, file->size));
    if (count > 0)
        memcpy(target, file->data + file->position, count);
    file->position += count;
    file->overrun |= count < (size_t)wanted;
    return (tmsize_t)count;
}

static tmsize_t write_bytes(thandle_t handle, void *source, tmsize_t count) {
    TiffFile *file = handle;
    if (file->position + (size_t)count > file->capacity)
        return -1;
    if (file->position > file->size)
        memset(file->data + file->size, 0, file->position - file->size);
    memcpy(file->data + file->position, source, (size_t)count);
    file->position += (size_t)count;
    file->size = MAX(file->size, file->position);
    return count;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    TiffFile *file = handle;
    file->position = offset + (whence == SEEK_CUR ? file->position : whence == SEEK_END ? file->size : 0);
    return file->position;
}

static toff_t size_of(thandle_t handle) {
    return ((TiffFile *)handle)->size;
}

static int close_nothing(thandle_t handle) {
    return 0;
}

__attribute__((format(printf, 4, 0))) static int note_error(TIFF *tiff, void *context, const char *module,
                                                            const char *format, va_list arguments) {
    TiffFile *file = context;
    if (!file->error[0])
        g_vsnprintf(file->error, sizeof file->error, format, arguments);
    return true;
}

/* The JPEG and fax decoders only warn of lost data, and fill the gap. */
__attribute__((format(printf, 4, 0))) static int note_warning(TIFF *tiff, void *context, const char *module,
                                                              const char *format, va_list arguments) {
    TiffFile *file = context;
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    const bool jpeg = g_strcmp0(module, "JPEGLib") == 0 &&
                      (strstr(message, "Premature end") || strstr(message, "Corrupt JPEG data")) &&
                      !strstr(message, "extraneous");
    const bool fax = module && g_str_has_prefix(module, "Fax") && strstr(message, "Premature EOF");
    if ((jpeg || fax) && !file->lost_data)
        g_strlcpy(file->error, message, sizeof file->error);
    file->lost_data |= jpeg || fax;
    return true;
}

TIFF *tiff_file_open(TiffFile *file, const char *mode) {
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return NULL;
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, LARGEST_ALLOCATION);
    TIFFOpenOptionsSetErrorHandlerExtR(options, note_error, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, note_warning, file);
    TIFF *tiff = TIFFClientOpenExt("image", mode, file, read_bytes, write_bytes, seek, close_nothing, size_of,
                                   NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return tiff;
}
