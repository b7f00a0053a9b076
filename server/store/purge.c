/* An erasure deletes REDIS_PURGED_KEY. The key is "started" while a rewrite that began after the last erasure
 * runs, and "done" once it has succeeded, so that a crash at any point leads to another rewrite. */
#include "server/store/purge.h"

#include <glib.h>

#include "gpu/clock.h"

/* Rewrites are this far apart, and take no more than a tenth of the time. */
enum { LEAST_PAUSE_SECONDS = 5, PAUSE_OVER_DURATION = 10 };

typedef struct {
    char *run_id; /* of the Redis process that is rewriting; NULL if none is */
    double started, next;
} Purge;

static Purge purges[STORE_COUNT];

static char *run_id_of(const char *info) {
    const char *line = strstr(info, "run_id:");
    return line ? g_strndup(line, strcspn(line, "\r")) : g_strdup("");
}

static Status finish(Redis *redis, Purge *purge, const char *info) {
    g_autofree char *run_id = g_steal_pointer(&purge->run_id);
    purge->next = purge->started +
                  MAX(LEAST_PAUSE_SECONDS, PAUSE_OVER_DURATION * (clock_seconds() - purge->started - 1));
    if (!strstr(info, run_id) || !strstr(info, "aof_last_bgrewrite_status:ok"))
        return STATUS_OK;
    return redis_call(redis, NULL, "SET " REDIS_PURGED_KEY " done XX");
}

static Status advance(Store store, Pool *pool) {
    Purge *purge = &purges[store];
    Redis *redis;
    const redisReply *state, *info;
    TRY(redis_borrow(store, pool, &redis));
    TRY(redis_call(redis, &state, "GET " REDIS_PURGED_KEY));
    if (bytes_equal(redis_bytes(state), BYTES_LITERAL("done")))
        return STATUS_OK;
    TRY(redis_call(redis, &info, "INFO server persistence"));
    if (!strstr(info->str, "aof_rewrite_in_progress:0") || !strstr(info->str, "aof_rewrite_scheduled:0"))
        return STATUS_OK;
    if (purge->run_id)
        return finish(redis, purge, info->str);
    if (clock_seconds() < purge->next)
        return STATUS_OK;
    purge->started = clock_seconds();
    purge->next = purge->started + LEAST_PAUSE_SECONDS;
    redis_send(redis, "SET " REDIS_PURGED_KEY " started");
    TRY(redis_call(redis, NULL, "BGREWRITEAOF"));
    purge->run_id = run_id_of(info->str);
    return STATUS_OK;
}

void purge_step(Store store) {
    Pool pool = {&(Problem){0}};
    advance(store, &pool); /* a failure is tried again at the next step */
    pool_clear(&pool);
}
