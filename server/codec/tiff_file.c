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

/* Some decoders complain of lost data, fill the gap, and report success. */
static bool means_lost_data(const char *module, const char *message) {
    if (g_strcmp0(module, "JPEGLib") == 0)
        return (strstr(message, "Premature end") || strstr(message, "Corrupt JPEG data")) &&
               !strstr(message, "extraneous");
    return strstr(message, "Improper JPEG strip/tile size") ||
           (module && (g_str_has_prefix(module, "Fax") || g_str_equal(module, "PackBitsDecode")));
}

static void note(TiffFile *file, const char *module, const char *message, bool error) {
    const bool first_loss = !file->lost_data && means_lost_data(module, message);
    if (first_loss || (error && !file->error[0]))
        g_strlcpy(file->error, message, sizeof file->error);
    file->lost_data |= first_loss;
}

__attribute__((format(printf, 4, 0))) static int note_error(TIFF *tiff, void *file, const char *module,
                                                            const char *format, va_list arguments) {
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    note(file, module, message, true);
    return true;
}

__attribute__((format(printf, 4, 0))) static int note_warning(TIFF *tiff, void *file, const char *module,
                                                              const char *format, va_list arguments) {
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    note(file, module, message, false);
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
