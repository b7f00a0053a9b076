#include "server/faces/portrait_file.h"

#include "models/faces/portrait.h"
#include "server/codec/encode.h"

enum { JPEG_QUALITY = 95, PNM_HEADER_BYTES = 32, MOST_FILE_BYTES = 4 * FACE_MOST_SIDE * FACE_MOST_SIDE };

Status portrait_file_write(Pool *pool, FaceInput input, Image portrait, Bytes *file) {
    if (input == FACE_PHOTO)
        return encode_jpeg(pool, portrait, JPEG_QUALITY, file);
    char *bytes;
    TRY(POOL_ALLOC(pool, bytes, PNM_HEADER_BYTES + image_bytes(portrait)));
    const size_t header = (size_t)snprintf(bytes, PNM_HEADER_BYTES, "P%d\n%d %d\n255\n",
                                           portrait.channels == 1 ? 5 : 6, portrait.width, portrait.height);
    memcpy(bytes + header, portrait.data, image_bytes(portrait));
    *file = bytes_of(bytes, header + image_bytes(portrait));
    return STATUS_OK;
}

static bool is_portrait(Image image, FaceInput input) {
    const bool fits = input == FACE_PHOTO ? image.width == PORTRAIT_SIDE && image.height == PORTRAIT_SIDE
                                          : max_i(image.width, image.height) <= FACE_MOST_SIDE;
    return fits && image.depth == DEPTH_U8 && (image.channels == 1 || image.channels == 3);
}

Status portrait_file_read(Pool *pool, FaceInput input, Bytes file, Picture *picture) {
    const DecodeOptions options = {PIXELS_NATIVE, (size_t)FACE_MOST_SIDE * FACE_MOST_SIDE};
    const Status status =
        file.size <= MOST_FILE_BYTES ? picture_decode(pool, file, options, picture) : STATUS_INVALID;
    if (status == STATUS_BUSY || status == STATUS_NO_MEMORY)
        return status;
    if (status == STATUS_OK && is_portrait(picture->image, input))
        return STATUS_OK;
    return FAIL(pool->problem, STATUS_INVALID, "bad_portrait",
                "A stored face is not a portrait for this model.");
}
