#include "server/http/access.h"

#include "server/base/config.h"
#include "server/http/keys.h"
#include "server/http/reply.h"

static bool is_loopback_name(const char *authority) {
    const bool bracketed = authority[0] == '[';
    g_autofree char *host =
        g_ascii_strdown(authority + bracketed, (gssize)strcspn(authority + bracketed, bracketed ? "]" : ":"));
    return g_str_equal(host, "localhost") || g_str_has_suffix(host, ".localhost") ||
           g_str_equal(host, "::1") || (g_str_has_prefix(host, "127.") && g_hostname_is_ip_address(host));
}

static bool is_named_origin(const char *origin) {
    g_auto(GStrv) origins = g_strsplit_set(config.cors_origins ? config.cors_origins : "", ", ", -1);
    return origin[0] && g_strv_contains((const char *const *)origins, origin);
}

static bool is_own_origin(const char *origin, const char *host) {
    const char *authority = strstr(origin, "://");
    return host && authority && g_ascii_strcasecmp(authority + strlen("://"), host) == 0;
}

Status access_check_origin(Request *request) {
    const char *host = request_header(request, "Host"), *origin = request_header(request, "Origin");
    if (!keys_required() && host && !is_loopback_name(host))
        return REFUSE(request, STATUS_FORBIDDEN, "foreign_host",
                      "A server with no API key answers only to localhost. Start it with --api-key-file.");
    if (config.cors_origins)
        reply_header(request, "Vary", "Origin");
    if (origin && is_named_origin(origin)) {
        reply_header(request, "Access-Control-Allow-Origin", origin);
        reply_header(request, "Access-Control-Expose-Headers", "*");
    } else if (origin && !keys_required() && !is_own_origin(origin, host)) {
        return REFUSE(request, STATUS_FORBIDDEN, "foreign_origin",
                      "Pages from another origin may not call this server. Name theirs in --cors-origins.");
    }
    return STATUS_OK;
}

Status access_preflight(Request *request) {
    const char *origin = request_header(request, "Origin");
    if (!origin || !is_named_origin(origin))
        return REFUSE(request, STATUS_FORBIDDEN, "foreign_origin",
                      "OPTIONS is answered only for the origins named in --cors-origins.");
    reply_header(request, "Access-Control-Allow-Methods", "GET, PUT, POST, PATCH, DELETE");
    reply_header(request, "Access-Control-Allow-Headers",
                 "Authorization, Content-Type, If-None-Match, X-Api-Key, X-Request-Id");
    reply_header(request, "Access-Control-Max-Age", "7200");
    return reply_empty(request);
}

static const char *secret_of(const Request *request) {
    static const char scheme[] = "Bearer ";
    const char *credentials = request_header(request, "Authorization");
    if (!credentials || g_ascii_strncasecmp(credentials, scheme, strlen(scheme)) != 0)
        return request_header(request, "x-api-key");
    credentials += strlen(scheme);
    return credentials + strspn(credentials, " ");
}

Status access_check_key(Request *request) {
    const Scope scope = request->route->scope;
    if (scope == SCOPE_OPEN)
        return STATUS_OK;
    request->key = keys_find(secret_of(request));
    if (!request->key)
        return REFUSE(request, STATUS_UNAUTHORIZED, "bad_key",
                      "Send a valid API key as \"Authorization: Bearer KEY\" or \"x-api-key: KEY\".");
    if (!key_has_scope(request->key, scope))
        return REFUSE(request, STATUS_FORBIDDEN, "missing_scope", "This route needs a key with the %s scope.",
                      scope_name(scope));
    const char *model = request_path(request, "model");
    if (model && !key_allows_model(request->key, model))
        return REFUSE(request, STATUS_FORBIDDEN, "foreign_model", "This key is limited to other models.");
    return STATUS_OK;
}
