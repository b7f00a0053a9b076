#include "server/http/router.h"

#include <glib.h>

#include "generated/api.h"
#include "server/base/limits.h"
#include "server/http/access.h"
#include "server/http/query.h"
#include "server/http/reply.h"
#include "server/queue/queue.h"

typedef struct {
    Bytes name, value;
} Capture;

/* A `{name}` takes one segment that is not empty. Returns the number of captures, or -1. */
static int match_path(const char *pattern, const char *path, Capture *captures) {
    int count = 0;
    while (*pattern && *path) {
        if (*pattern == '{' && *path != '/') {
            const Capture capture = {bytes_of(pattern + 1, strcspn(pattern + 1, "}")),
                                     bytes_of(path, strcspn(path, "/"))};
            captures[count++] = capture;
            pattern += capture.name.size + 2;
            path += capture.value.size;
        } else if (*pattern++ != *path++) {
            return -1;
        }
    }
    return *pattern || *path ? -1 : count;
}

static Status refuse_route(Request *request) {
    Capture captures[MOST_PATH_VALUES];
    const char *allowed = NULL;
    for (const Route *route = API_ROUTES; route < API_ROUTES + API_ROUTE_COUNT; route++)
        if (match_path(route->path, request->raw_path, captures) >= 0)
            allowed = allowed ? request_printf(request, "%s, %s", allowed, route->method) : route->method;
    if (!allowed)
        return REFUSE(request, STATUS_NOT_FOUND, "no_route",
                      "Nothing is at %.200s%s. /openapi.json lists the routes.", request->raw_path,
                      g_str_has_suffix(request->raw_path, "/") ? " (no path ends in a slash)" : "");
    reply_header(request, "Allow", allowed);
    return REFUSE(request, STATUS_WRONG_METHOD, "wrong_method", "This path takes %s.", allowed);
}

static Status unescape(Request *request, Bytes text, const char **decoded) {
    const char *start = (const char *)text.data;
    *decoded = request_keep(request, g_uri_unescape_segment(start, start + text.size, NULL));
    if (*decoded && g_utf8_validate(*decoded, -1, NULL))
        return STATUS_OK;
    return REFUSE(request, STATUS_INVALID, "bad_url", "\"%.*s\" is not percent-encoded UTF-8 text.",
                  (int)MIN(text.size, 100), start);
}

static Status find_route(Request *request) {
    const char *method = g_str_equal(request->method, "HEAD") ? "GET" : request->method;
    for (const Route *route = API_ROUTES; route < API_ROUTES + API_ROUTE_COUNT; route++) {
        Capture captures[MOST_PATH_VALUES];
        const int count =
            g_str_equal(route->method, method) ? match_path(route->path, request->raw_path, captures) : -1;
        if (count < 0)
            continue;
        request->route = route;
        for (int i = 0; i < count; i++) {
            TRY(unescape(request, captures[i].name, &request->path[i].name));
            TRY(unescape(request, captures[i].value, &request->path[i].value));
        }
        return STATUS_OK;
    }
    return refuse_route(request);
}

/* Clients and proxies resolve these two before the server sees them. */
static bool is_dot_segment(const char *text) {
    return g_str_equal(text, ".") || g_str_equal(text, "..");
}

bool router_is_name(const char *text) {
    const size_t length = strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._-");
    return length >= 1 && length <= MOST_NAME_BYTES && !text[length] && !is_dot_segment(text);
}

bool router_is_subject(const char *text) {
    return text[0] && strlen(text) <= MOST_SUBJECT_BYTES && !is_dot_segment(text) &&
           g_utf8_validate(text, -1, NULL);
}

Status router_check_subject(Request *request, const char *subject) {
    if (router_is_subject(subject))
        return STATUS_OK;
    return REFUSE(request, STATUS_INVALID, "bad_name",
                  "A subject is 1 to %d bytes of UTF-8 text, other than \".\" and \"..\".",
                  MOST_SUBJECT_BYTES);
}

static Status check_path(Request *request) {
    for (const Field *field = request->path; field < request->path + MOST_PATH_VALUES && field->name;
         field++) {
        if (g_str_equal(field->name, "subject"))
            TRY(router_check_subject(request, field->value));
        else if (!router_is_name(field->value))
            return REFUSE(request, STATUS_INVALID, "bad_name",
                          "The %s \"%.130s\" is not 1 to %d letters, digits, dots, dashes and underscores.",
                          field->name, field->value, MOST_NAME_BYTES);
    }
    return STATUS_OK;
}

static Status choose_device(Request *request) {
    const char *name = query_text(request, "device");
    if (!name)
        return STATUS_OK;
    GpuDevice *device = queue_device(g_str_equal(name, "cuda") ? DEVICE_CUDA : DEVICE_CPU);
    if (!device)
        return REFUSE(request, STATUS_INVALID, "no_device", "device=%s, but this server is not using CUDA.",
                      name);
    request->device = device;
    return STATUS_OK;
}

Status router_prepare(Request *request) {
    TRY(access_check_origin(request));
    if (g_str_equal(request->method, "OPTIONS") && request_header(request, "Access-Control-Request-Method"))
        return access_preflight(request);
    TRY(find_route(request));
    TRY(access_check_key(request));
    TRY(check_path(request));
    for (Field *field = request->query; field < request->query + request->query_count; field++) {
        TRY(unescape(request, bytes_of_text(field->name), &field->name));
        TRY(unescape(request, bytes_of_text(field->value), &field->value));
    }
    TRY(query_check(request));
    const char *pre = query_text(request, "pre");
    request->pre = pre && *pre ? pre : NULL;
    return choose_device(request);
}
