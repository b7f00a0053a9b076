/* A body: multipart with the Content-Type on its first line, JSON with base64, or one of the image formats
 * that sightd reads without a library. */
#include "server/http/multipart.h"
#include "server/http/uploads.h"
#include "tests/fuzz/harness.h"

enum { MOST_PIXELS = 1 << 16 };

START_HARNESS

static void read_multipart(Request *request, Bytes input) {
    const uint8_t *end = memchr(input.data, '\n', input.size);
    if (!end)
        return;
    g_autofree char *type = g_strndup((const char *)input.data, (size_t)(end - input.data));
    g_autoptr(GArray) uploads = g_array_new(false, false, sizeof(Upload));
    multipart_parse(&request->pool, type, bytes_after(input, (size_t)(end + 1 - input.data)), uploads);
    for (guint i = 0; i < uploads->len; i++) {
        const Bytes part = g_array_index(uploads, Upload, i).bytes;
        g_assert(part.data > end && part.data + part.size <= input.data + input.size);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Request *request = request_new();
    request->body = bytes_of(data, size);
    read_multipart(request, request->body);
    Picture picture;
    if (uploads_read(request) == STATUS_OK && size > 0 && (data[0] == 'P' || data[0] == 's'))
        picture_decode(&request->pool, request->body, (DecodeOptions){PIXELS_NATIVE, MOST_PIXELS}, &picture);
    request_free(request);
    return 0;
}
