#include "server/http/request.h"

#include <glib.h>
#include <microhttpd.h>

#include "server/queue/queue.h"

Request *request_new(void) {
    Request *request = g_new0(Request, 1);
    request->pool.problem = &request->problem;
    request->body = bytes_of("", 0);
    request->device = queue_default_device();
    request->socket = -1;
    return request;
}

void request_free(Request *request) {
    pool_clear(&request->pool);
    g_free(request);
}

const char *request_header(const Request *request, const char *name) {
    return request->connection ? MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name)
                               : NULL;
}

const char *request_path(const Request *request, const char *name) {
    for (int i = 0; i < MOST_PATH_VALUES && request->path[i].name; i++)
        if (g_str_equal(request->path[i].name, name))
            return request->path[i].value;
    return NULL;
}

void *request_keep(Request *request, void *memory) {
    return pool_defer(&request->pool, g_free, memory);
}

static void delete_json(void *json) {
    cJSON_Delete(json);
}

cJSON *request_keep_json(Request *request, cJSON *json) {
    return pool_defer(&request->pool, delete_json, json);
}

char *request_printf(Request *request, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return request_keep(request, text);
}

Status request_json(Request *request, const cJSON **object) {
    cJSON *json;
    TRY(json_parse(request->body.size > 0 ? request->body : BYTES_LITERAL("{}"), &json, &request->problem));
    *object = request_keep_json(request, json);
    return cJSON_IsObject(json)
               ? STATUS_OK
               : REFUSE(request, STATUS_INVALID, "bad_json", "The body must be a JSON object.");
}

cJSON *request_problem_fields(Request *request) {
    if (!request->problem_fields)
        request->problem_fields = request_keep_json(request, cJSON_CreateObject());
    return request->problem_fields;
}
