#include "server/http/uploads.h"

#include <glib.h>

#include "server/base/limits.h"
#include "server/codec/picture.h"
#include "server/http/multipart.h"
#include "server/http/query.h"

/* Takes either alphabet, with or without padding, line breaks or a data: prefix. */
static Status decode_base64(Request *request, char *text, Upload *upload) {
    char *comma = g_str_has_prefix(text, "data:") ? strchr(text, ',') : NULL;
    if (comma)
        text = comma + 1;
    g_strdelimit(g_strdelimit(text, "-", '+'), "_", '/');
    const size_t length = strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/ \t\r\n");
    if (text[length + strspn(text + length, "= \t\r\n")])
        return REFUSE(request, STATUS_INVALID, "bad_base64",
                      "\"%.60s\" is not base64 or a data: URL. The server does not fetch URLs or open paths.",
                      upload->name);
    guchar *bytes;
    TRY(POOL_ALLOC(&request->pool, bytes, length / 4 * 3 + 6));
    int state = 0;
    guint saved = 0;
    gsize size = g_base64_decode_step(text, length, bytes, &state, &saved);
    if (state > 1)
        size += g_base64_decode_step("==", (gsize)(4 - state), bytes + size, &state, &saved);
    upload->bytes = bytes_of(bytes, size);
    return STATUS_OK;
}

static Status add_json_upload(Request *request, const char *key, const cJSON *value, GArray *uploads) {
    if (!cJSON_IsString(value))
        return REFUSE(request, STATUS_INVALID, "bad_json",
                      "\"%.60s\" is not a base64 image. Options belong in the query, as in ?%.60s=...", key,
                      key);
    if (uploads->len == MOST_PARTS)
        return REFUSE(request, STATUS_TOO_LARGE, "too_many_parts", "A request may hold %d images.",
                      MOST_PARTS);
    Upload upload = {.name = key};
    TRY(decode_base64(request, value->valuestring, &upload));
    g_array_append_val(uploads, upload);
    return STATUS_OK;
}

static Status read_json(Request *request, GArray *uploads) {
    const cJSON *object;
    TRY(request_json(request, &object));
    for (const cJSON *member = object->child; member; member = member->next) {
        if (!cJSON_IsArray(member))
            TRY(add_json_upload(request, member->string, member, uploads));
        for (const cJSON *item = cJSON_IsArray(member) ? member->child : NULL; item; item = item->next)
            TRY(add_json_upload(request, member->string, item, uploads));
    }
    return STATUS_OK;
}

/* Goes by the bytes before the declared type, since a bare `curl --data-binary` declares a form. Bare pixels
 * may look like anything, so for them the type decides. */
static Status read_body(Request *request, GArray *uploads) {
    const char *type = request_header(request, "Content-Type");
    const bool raw = query_given(request, "raw");
    if (type && g_ascii_strncasecmp(type, "multipart/", strlen("multipart/")) == 0 &&
        !picture_recognised(request->body))
        return multipart_parse(&request->pool, type, request->body, uploads);
    if (json_looks_like_object(request->body) && (!raw || (type && strstr(type, "json"))))
        return read_json(request, uploads);
    g_array_append_val(uploads, ((Upload){.name = "", .bytes = request->body}));
    return STATUS_OK;
}

Status uploads_read(Request *request) {
    if (request->uploads)
        return STATUS_OK;
    GArray *list = g_array_new(false, false, sizeof(Upload));
    const Status status = request->body.size > 0 ? read_body(request, list) : STATUS_OK;
    const int count = (int)list->len;
    Upload *uploads = request_keep(request, g_array_free(list, false));
    TRY(status);
    if (count == 0)
        return REFUSE(request, STATUS_INVALID, "no_image",
                      "The request has no image. Send it as the body, a multipart file or base64 in JSON.");
    const char *layout = query_text(request, "raw");
    for (int i = 0; layout && i < count; i++)
        TRY(picture_wrap_raw(&request->pool, uploads[i].bytes, layout, &uploads[i].bytes));
    request->uploads = uploads;
    request->upload_count = count;
    return STATUS_OK;
}

Status upload_only(Request *request, Bytes *file) {
    TRY(uploads_read(request));
    if (request->upload_count > 1)
        return REFUSE(
            request, STATUS_INVALID, "too_many_images",
            "This route takes one image, and the body has %d parts (\"%.60s\", \"%.60s\"). Options belong "
            "in the query.",
            request->upload_count, request->uploads[0].name, request->uploads[1].name);
    *file = request->uploads[0].bytes;
    return STATUS_OK;
}

static Status refuse_names(Request *request, const char *const *names, const char *fault, const char *name) {
    g_autofree char *known = g_strjoinv(", ", (char **)names);
    return REFUSE(request, STATUS_INVALID, "wrong_parts",
                  "The image \"%.60s\" is %s. This route takes multipart parts or JSON keys named %s.", name,
                  fault, known);
}

Status uploads_named(Request *request, const char *const *names, int required, Bytes *files) {
    TRY(uploads_read(request));
    for (int i = 0; names[i]; i++) {
        files[i] = (Bytes){0};
        for (const Upload *upload = request->uploads; upload < request->uploads + request->upload_count;
             upload++) {
            if (files[i].data && g_str_equal(upload->name, names[i]))
                return refuse_names(request, names, "there twice", names[i]);
            if (g_str_equal(upload->name, names[i]))
                files[i] = upload->bytes;
        }
        if (i < required && !files[i].data)
            return refuse_names(request, names, "missing", names[i]);
    }
    for (int i = 0; i < request->upload_count; i++)
        if (!g_strv_contains(names, request->uploads[i].name))
            return refuse_names(request, names, "unexpected", request->uploads[i].name);
    return STATUS_OK;
}
