#include "server/http/reply.h"

#include <glib.h>
#include <microhttpd.h>

#include "server/base/feature.h"
#include "server/codec/encode.h"

enum { JPEG_QUALITY = 90 };

cJSON *reply_object(Request *request) {
    return request_keep_json(request, cJSON_CreateObject());
}

Status reply_bytes(Request *request, int status, const char *content_type, Bytes body) {
    request->reply.status = status;
    request->reply.content_type = content_type;
    request->reply.body = body;
    return STATUS_OK;
}

Status reply_json(Request *request, int status, const cJSON *json) {
    const char *text = request_keep(request, cJSON_PrintUnformatted(json));
    return text ? reply_bytes(request, status, "application/json", bytes_of_text(text))
                : FAIL_NO_MEMORY(&request->problem);
}

Status reply_empty(Request *request) {
    return reply_bytes(request, MHD_HTTP_NO_CONTENT, NULL, bytes_of("", 0));
}

Status reply_image(Request *request, Image image, bool has_alpha, const char *format) {
    Bytes file;
    if (g_str_equal(format, "png"))
        TRY(encode_png(&request->pool, image, &file));
    else if (g_str_equal(format, "jpeg"))
        TRY(encode_jpeg(&request->pool, image, JPEG_QUALITY, &file));
    else
        TRY(encode_tiff(&request->pool, image, has_alpha, &file));
    return reply_bytes(request, MHD_HTTP_OK, request_printf(request, "image/%s", format), file);
}

void reply_header(Request *request, const char *name, const char *value) {
    Reply *reply = &request->reply;
    int slot = 0;
    while (slot < reply->header_count && !g_str_equal(reply->headers[slot].name, name))
        slot++;
    g_assert(slot < MOST_REPLY_HEADERS);
    reply->headers[slot] = (Field){name, value};
    reply->header_count = MAX(reply->header_count, slot + 1);
}

int reply_status_of(Status status) {
    static const int codes[STATUS_COUNT] = {
        [STATUS_OK] = 200,          [STATUS_INVALID] = 400,      [STATUS_UNAUTHORIZED] = 401,
        [STATUS_FORBIDDEN] = 403,   [STATUS_NOT_FOUND] = 404,    [STATUS_WRONG_METHOD] = 405,
        [STATUS_CONFLICT] = 409,    [STATUS_PRECONDITION] = 412, [STATUS_TOO_LARGE] = 413,
        [STATUS_UNSUPPORTED] = 415, [STATUS_NO_ANSWER] = 422,    [STATUS_BUSY] = 503,
        [STATUS_UNAVAILABLE] = 503, [STATUS_NO_MEMORY] = 503,    [STATUS_FAULT] = 500};
    return codes[status];
}

void reply_problem(Request *request) {
    const Problem *problem = &request->problem;
    const int status = reply_status_of(problem->status);
    cJSON *json = request_problem_fields(request);
    json_add_integer(json, "status", status);
    json_add_text(json, "title", MHD_get_reason_phrase_for((unsigned)status));
    json_add_text(json, "code", problem->code);
    json_add_text(json, "detail", problem->detail);
    reply_json(request, status, json);
    request->reply.content_type = "application/problem+json";
    if (status == MHD_HTTP_SERVICE_UNAVAILABLE)
        reply_header(request, "Retry-After", "1");
    if (status == MHD_HTTP_UNAUTHORIZED)
        reply_header(request, "WWW-Authenticate", "Bearer");
    for (const Feature *feature = feature_list(); feature; feature = feature->next)
        if (feature->reword_problem)
            feature->reword_problem(request);
}
