#include "server/store/redis.h"

#include <glib.h>
#include <poll.h>

#include "gpu/clock.h"
#include "server/base/limits.h"
#include "server/base/metrics.h"
#include "server/store/store.h"

static const char WRITE_CONFLICT[] = "write_conflict";

struct Redis {
    GList link;
    Store store;
    redisContext *context;
    Pool *pool;
    int unread, unwanted; /* replies still to come, and how many of the first of them nobody wants */
    bool watching, broken;
    bool over_budget; /* a command was too large to queue, as the pool's problem says */
};

static struct {
    GMutex lock;
    GQueue idle; /* the most recently used first */
} connections[STORE_COUNT];

static void close_connection(Redis *redis) {
    redisFree(redis->context);
    g_free(redis);
}

static void give_back(void *connection) {
    Redis *redis = connection;
    if (redis->broken || redis->unread > 0) {
        close_connection(redis);
        return;
    }
    g_mutex_lock(&connections[redis->store].lock);
    g_queue_push_head_link(&connections[redis->store].idle, &redis->link);
    g_mutex_unlock(&connections[redis->store].lock);
}

/* An idle connection has something to read only if Redis has closed it. */
static Redis *take_idle(Store store) {
    for (;;) {
        g_mutex_lock(&connections[store].lock);
        const GList *link = g_queue_pop_head_link(&connections[store].idle);
        g_mutex_unlock(&connections[store].lock);
        Redis *redis = link ? link->data : NULL;
        if (!redis || poll(&(struct pollfd){redis->context->fd, POLLIN}, 1, 0) == 0)
            return redis;
        close_connection(redis);
    }
}

void redis_close_idle(Store store) {
    for (Redis *redis; (redis = take_idle(store));)
        close_connection(redis);
}

Status redis_borrow(Store store, Pool *pool, Redis **borrowed) {
    Redis *redis = take_idle(store);
    if (!redis) {
        redisContext *context;
        TRY(address_connect(store_address(store), &context, pool->problem));
        redis = g_new(Redis, 1);
        *redis = (Redis){{.data = redis}, store, context};
    }
    redis->pool = pool;
    if (redis->watching) {
        redis_send(redis, "UNWATCH");
        redis->unwanted++;
        redis->watching = false;
    }
    *borrowed = pool_defer(pool, give_back, redis);
    return STATUS_OK;
}

static void count_sent(Redis *redis, int result) {
    redis->broken |= result != REDIS_OK;
    redis->unread++;
}

void redis_send(Redis *redis, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    count_sent(redis, redisvAppendCommand(redis->context, format, arguments));
    va_end(arguments);
}

/* hiredis copies a command twice. */
static bool reserve_copies(Redis *redis, const Bytes *arguments, int count) {
    size_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += arguments[i].size;
    const void *until_cleared;
    return bytes < MEGABYTE || pool_reserve(redis->pool, 2 * bytes, &until_cleared) == STATUS_OK;
}

void redis_send_list(Redis *redis, const Bytes *arguments, int count) {
    if (!reserve_copies(redis, arguments, count)) {
        redis->broken = redis->over_budget = true;
        return;
    }
    const char **texts = g_new(const char *, count);
    size_t *sizes = g_new(size_t, count);
    for (int i = 0; i < count; i++) {
        texts[i] = arguments[i].size > 0 ? (const char *)arguments[i].data : "";
        sizes[i] = arguments[i].size;
    }
    count_sent(redis, redisAppendCommandArgv(redis->context, count, texts, sizes));
    g_free(texts);
    g_free(sizes);
}

static const char *find_error(const redisReply *reply) {
    const char *error = reply->type == REDIS_REPLY_ERROR ? reply->str : NULL;
    for (size_t i = 0; !error && reply->type == REDIS_REPLY_ARRAY && i < reply->elements; i++)
        error = find_error(reply->element[i]);
    return error;
}

static Status fail(Redis *redis, const char *error) {
    redis->broken = true;
    if (g_str_has_prefix(error, "READONLY")) /* a failover: the others lead to the old master too */
        redis_close_idle(redis->store);
    if (g_str_has_prefix(error, "OOM"))
        return FAIL(redis->pool->problem, STATUS_UNAVAILABLE, "store_full",
                    "Redis is full. Delete sessions or models, or give it more memory.");
    return FAIL(redis->pool->problem, STATUS_UNAVAILABLE, "store_unavailable",
                "Redis failed: %.200s. Retry shortly.", error);
}

/* The caller frees the reply. */
static Status read_reply(Redis *redis, redisReply **reply) {
    if (redis->over_budget)
        return pool_failure(redis->pool);
    if (redis->broken || redisGetReply(redis->context, (void **)reply) != REDIS_OK)
        return fail(redis, redis->context->err ? redis->context->errstr : "an earlier command failed");
    redis->unread--;
    const char *error = find_error(*reply);
    if (!error)
        return STATUS_OK;
    const Status status = fail(redis, error);
    freeReplyObject(*reply);
    return status;
}

Status redis_receive(Redis *redis, const redisReply **result) {
    redisReply *reply;
    for (; redis->unwanted > 0; redis->unwanted--) {
        TRY(read_reply(redis, &reply));
        freeReplyObject(reply);
    }
    TRY(read_reply(redis, &reply));
    *result = pool_defer(redis->pool, freeReplyObject, reply);
    return STATUS_OK;
}

Status redis_flush(Redis *redis, const redisReply **last) {
    const double start = clock_seconds();
    const redisReply *unused;
    redis->unwanted = redis->unread - 1;
    const Status status = redis_receive(redis, last ? last : &unused);
    metrics_stage(STAGE_STORE, clock_seconds() - start);
    return status;
}

Status redis_call(Redis *redis, const redisReply **reply, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    count_sent(redis, redisvAppendCommand(redis->context, format, arguments));
    va_end(arguments);
    return redis_flush(redis, reply);
}

void redis_watch(Redis *redis, const char *key) {
    redis->unwanted += redis->unwanted == redis->unread;
    redis_send(redis, "WATCH %s", key);
    redis->watching = true;
}

void redis_begin(Redis *redis) {
    redis_send(redis, "MULTI");
}

Status redis_commit(Redis *redis, const redisReply **replies) {
    const redisReply *reply;
    TRY(redis_call(redis, &reply, "EXEC"));
    redis->watching = false;
    if (reply->type == REDIS_REPLY_NIL)
        return redis_fail_conflict(redis->pool->problem);
    if (replies)
        *replies = reply;
    return STATUS_OK;
}

Status redis_fail_conflict(Problem *problem) {
    return FAIL(problem, STATUS_CONFLICT, WRITE_CONFLICT,
                "Another request changed this at the same moment. Retry.");
}

bool redis_conflicted(const Problem *problem) {
    return problem->status == STATUS_CONFLICT && problem->code == WRITE_CONFLICT;
}

void redis_note_erasure(Redis *redis) {
    /* A full Redis refuses any command that might grow, but must still let data be deleted. */
    redis_send(redis, "DEL " REDIS_PURGED_KEY);
}

int64_t redis_integer(const redisReply *reply) {
    return reply->type == REDIS_REPLY_STRING ? g_ascii_strtoll(reply->str, NULL, 10) : reply->integer;
}
