#include "server/http/report.h"

#include <stdatomic.h>
#include <stdio.h>

#include "server/base/config.h"
#include "server/base/log.h"
#include "server/base/metrics.h"
#include "server/http/keys.h"
#include "server/http/router.h"

void report_assign_id(Request *request) {
    static atomic_uint process, counter;
    const char *given = request_header(request, "X-Request-Id");
    if (given && router_is_name(given) && strlen(given) < sizeof request->id) {
        g_strlcpy(request->id, given, sizeof request->id);
        return;
    }
    if (!process)
        process = g_random_int() | 1;
    snprintf(request->id, sizeof request->id, "%08x%08x", process, counter++);
}

static const char *status_label(int status) {
    static const char *_Atomic labels[600];
    if (!labels[status]) {
        char *text = g_strdup_printf("%d", status);
        if (!atomic_compare_exchange_strong(&labels[status], &(const char *){NULL}, text))
            g_free(text);
    }
    return labels[status];
}

/* Names the route and not the path, and quotes only the server's own failures: the rest may hold people's
 * names, which would outlive their deletion here. */
static void log_request(const Request *request, const char *route, bool refused, bool failed,
                        double seconds) {
    cJSON *entry = log_begin(failed ? LOG_ERROR : LOG_INFO, "request");
    json_add_text(entry, "request_id", request->id);
    json_add_text(entry, "route", route);
    json_add_integer(entry, "status", request->reply.status);
    json_add_fixed(entry, "seconds", seconds, 6);
    if (request->key)
        json_add_text(entry, "key", key_owner(request->key));
    if (refused)
        json_add_text(entry, "code", request->problem.code);
    if (failed)
        json_add_text(entry, "message", request->problem.detail);
    log_finish(entry);
}

void report_reply(const Request *request, bool refused, double seconds) {
    const char *route = request->route ? request->route->name : "none";
    metrics_request(route, status_label(request->reply.status), seconds);
    if (refused)
        metrics_error(route, request->problem.code);
    const bool failed = refused && request->problem.status > STATUS_BUSY;
    if (failed || config.log_requests)
        log_request(request, route, refused, failed, seconds);
}
