/* A request's method, path and query. The first byte picks a route, whose placeholders the first line fills.
 */
#include "server/http/query.h"
#include "generated/api.h"
#include "server/http/reply.h"
#include "server/http/router.h"
#include "tests/fuzz/harness.h"

START_HARNESS

static void read_query(Request *request, char **lines) {
    request->query = request_keep(request, g_new(Field, g_strv_length(lines) + 1));
    for (; *lines; lines++) {
        char *equals = strchrnul(*lines, '=');
        request->query[request->query_count++] = (Field){*lines, equals + (*equals == '=')};
        *equals = '\0';
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2 || !data[1])
        return 0;
    const Route *route = &API_ROUTES[data[0] % API_ROUTE_COUNT];
    g_autofree char *text = g_strndup((const char *)data + 1, size - 1);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) path = g_string_new(route->path);
    for (const char *const *name = (const char *const[]){"{id}", "{model}", "{subject}", NULL}; *name; name++)
        g_string_replace(path, *name, lines[0], 1);
    Request *request = request_new();
    request->method = route->method;
    request->raw_path = path->str;
    read_query(request, lines + 1);
    if (router_prepare(request) != STATUS_OK) {
        reply_problem(request);
        g_assert(g_utf8_validate_len((const char *)request->reply.body.data, request->reply.body.size, NULL));
    } else {
        for (const Parameter *p = request->route->parameters; p->name; p++)
            g_assert(!query_given(request, p->name) || p->type == PARAMETER_STRING ||
                     p->type == PARAMETER_BOOLEAN || p->choices ||
                     (query_number(request, p->name) >= p->minimum &&
                      query_number(request, p->name) <= p->maximum));
    }
    request_free(request);
    return 0;
}
