#include "server/store/address.h"

#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>

#include "server/store/tls.h"

enum { REDIS_PORT = 6379, SENTINEL_PORT = 26379, CONNECT_SECONDS = 2, REPLY_SECONDS = 10 };

struct RedisAddress {
    GUri *uri;       /* with only the last of several hosts */
    GStrv sentinels; /* HOST[:PORT] each; NULL for a direct address */
    GHashTable *query;
    GStrv path; /* split at slashes */
    const char *database;
    RedisTls *tls; /* NULL for a plain connection */
};

#define FAIL_URL(problem, reason) FAIL(problem, STATUS_INVALID, "bad_option", "The Redis URL %s.", reason)

/* A list of hosts is not a valid authority, so it comes out before the rest is parsed. */
static char *take_sentinels(const char *url, RedisAddress *address) {
    const char *authority = strstr(url, "://") + strlen("://"), *path = authority + strcspn(authority, "/");
    const char *at = memrchr(authority, '@', (size_t)(path - authority)), *hosts = at ? at + 1 : authority;
    g_autofree char *list = g_strndup(hosts, (gsize)(path - hosts));
    address->sentinels = g_strsplit(list, ",", -1);
    return g_strdup_printf("%.*ssentinel%s", (int)(hosts - url), url, path);
}

Status address_parse(const char *url, RedisAddress **result, Problem *problem) {
    static const char *const schemes[] = {"redis", "rediss", "unix", "redis+sentinel", NULL};
    RedisAddress *address = *result = g_new0(RedisAddress, 1);
    g_autofree char *single =
        g_str_has_prefix(url, "redis+sentinel://") ? take_sentinels(url, address) : g_strdup(url);
    GUri *uri = address->uri =
        g_uri_parse(single, G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_ENCODED_QUERY, NULL);
    if (!uri || !g_strv_contains(schemes, g_uri_get_scheme(uri)) || !g_uri_get_host(uri))
        return FAIL_URL(problem,
                        "is not like redis://:PASSWORD@HOST:6379/0, with special characters percent-encoded");
    const char *query = g_uri_get_query(uri), *path = g_uri_get_path(uri);
    address->query = g_uri_parse_params(query ? query : "", -1, "&", G_URI_PARAMS_NONE, NULL);
    address->path = g_strsplit(path + (path[0] == '/'), "/", -1);
    if (!address->query || (address->sentinels && !address->path[0]))
        return FAIL_URL(problem,
                        address->query ? "names no Sentinel master" : "has a query that is not NAME=VALUE");
    if (g_uri_get_fragment(uri) || (strchr(path, '@') && !g_str_equal(g_uri_get_scheme(uri), "unix")))
        return FAIL_URL(problem, "seems to have a / or # in its password, which must be percent-encoded");
    address->database = g_hash_table_lookup(address->query, "db");
    if (!address->database && !g_str_equal(g_uri_get_scheme(uri), "unix"))
        address->database = address->path[address->sentinels ? 1 : 0];
    if (g_str_equal(g_uri_get_scheme(uri), "rediss"))
        TRY(redis_tls_prepare(&address->tls, problem));
    return STATUS_OK;
}

static Status check_connected(redisContext *context, Problem *problem) {
    if (!context)
        return FAIL_NO_MEMORY(problem);
    if (context->err || redisSetTimeout(context, (struct timeval){REPLY_SECONDS}) != REDIS_OK)
        return FAIL(problem, STATUS_UNAVAILABLE, "store_unavailable",
                    "Redis is not reachable: %s. Retry shortly.", context->errstr);
    fcntl(context->fd, F_SETFD, FD_CLOEXEC);
    return STATUS_OK;
}

/* Takes the reply over. */
static Status check_accepted(redisContext *context, redisReply *reply, Problem *problem) {
    const Status status =
        reply && reply->type == REDIS_REPLY_ERROR
            ? FAIL(problem, STATUS_UNAVAILABLE, "store_refused", "Redis refused: %.200s", reply->str)
            : check_connected(context, problem);
    freeReplyObject(reply);
    return status;
}

static redisContext *connect_tcp(const char *host, int port) {
    redisContext *context = redisConnectWithTimeout(host, port, (struct timeval){CONNECT_SECONDS});
    if (context && !context->err)
        redisEnableKeepAlive(context);
    return context;
}

/* Returns a connection to the master that this sentinel names, or NULL. */
static redisContext *connect_by_sentinel(const RedisAddress *address, const char *authority) {
    g_autofree char *url = g_strconcat("redis://", authority, NULL), *host = NULL;
    int port;
    if (!g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, &port, NULL))
        return NULL;
    redisContext *sentinel = connect_tcp(host, port > 0 ? port : SENTINEL_PORT), *master = NULL;
    const char *password = g_hash_table_lookup(address->query, "sentinel_password");
    if (check_connected(sentinel, &(Problem){0}) == STATUS_OK) {
        if (password)
            freeReplyObject(redisCommand(sentinel, "AUTH %s", password));
        redisReply *reply = redisCommand(sentinel, "SENTINEL get-master-addr-by-name %s", address->path[0]);
        if (reply && reply->type == REDIS_REPLY_ARRAY && reply->elements == 2)
            master =
                connect_tcp(reply->element[0]->str, (int)g_ascii_strtoll(reply->element[1]->str, NULL, 10));
        freeReplyObject(reply);
    }
    redisFree(sentinel);
    return master;
}

static Status open_connection(const RedisAddress *address, redisContext **context, Problem *problem) {
    GUri *uri = address->uri;
    if (g_str_equal(g_uri_get_scheme(uri), "unix"))
        *context = redisConnectUnixWithTimeout(g_uri_get_path(uri), (struct timeval){CONNECT_SECONDS});
    else if (!address->sentinels)
        *context =
            connect_tcp(g_uri_get_host(uri), g_uri_get_port(uri) > 0 ? g_uri_get_port(uri) : REDIS_PORT);
    for (char **sentinel = address->sentinels; sentinel && *sentinel && !*context; sentinel++)
        *context = connect_by_sentinel(address, *sentinel);
    if (address->sentinels && !*context)
        return FAIL(problem, STATUS_UNAVAILABLE, "store_unavailable",
                    "No sentinel names the Redis master. Retry shortly.");
    TRY(check_connected(*context, problem));
    return address->tls ? redis_tls_start(address->tls, *context, g_uri_get_host(uri), problem) : STATUS_OK;
}

static Status sign_in(const RedisAddress *address, redisContext *context, Problem *problem) {
    const char *user = g_uri_get_user(address->uri), *password = g_uri_get_password(address->uri);
    if (password && user && user[0])
        TRY(check_accepted(context, redisCommand(context, "AUTH %s %s", user, password), problem));
    else if (password || (user && user[0]))
        TRY(check_accepted(context, redisCommand(context, "AUTH %s", password ? password : user), problem));
    if (address->database && address->database[0])
        TRY(check_accepted(context, redisCommand(context, "SELECT %s", address->database), problem));
    return STATUS_OK;
}

Status address_connect(const RedisAddress *address, redisContext **context, Problem *problem) {
    *context = NULL;
    Status status = open_connection(address, context, problem);
    if (status == STATUS_OK)
        status = sign_in(address, *context, problem);
    if (status != STATUS_OK)
        redisFree(*context);
    return status;
}
