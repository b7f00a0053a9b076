#include "server/store/store.h"

#include "gpu/clock.h"
#include "server/base/config.h"
#include "server/base/lifecycle.h"
#include "server/base/log.h"
#include "server/store/embedded.h"
#include "server/store/purge.h"

/* An external Redis may be starting at the same moment. */
enum { EXTERNAL_PATIENCE_SECONDS = 10, POLL_MICROSECONDS = 2000 };

static RedisAddress *addresses[STORE_COUNT];
static Embedded *embedded[STORE_COUNT];

const RedisAddress *store_address(Store store) {
    return addresses[store];
}

static Status ping(Store store, Pool *pool) {
    Redis *redis;
    TRY(redis_borrow(store, pool, &redis));
    return redis_call(redis, NULL, "PING");
}

Status store_check(Pool *pool) {
    TRY(ping(STORE_GALLERIES, pool));
    return ping(STORE_SESSIONS, pool);
}

static Status await_store(Store store, Problem *problem) {
    const double deadline = clock_seconds() + EXTERNAL_PATIENCE_SECONDS;
    for (;;) {
        Pool pool = {problem};
        const Status status = ping(store, &pool);
        pool_clear(&pool);
        if (status == STATUS_OK)
            return STATUS_OK;
        if (embedded[store])
            TRY(embedded_check(embedded[store], problem));
        else if (clock_seconds() > deadline || g_str_equal(problem->code, "store_refused") ||
                 strstr(problem->detail, "NOAUTH"))
            return status;
        if (!lifecycle_wait(0))
            return status;
        g_usleep(POLL_MICROSECONDS);
    }
}

/* A Redis that is set up as a cache would drop enrolled faces without a word. */
static Status check_no_eviction(Pool *pool) {
    Redis *redis;
    const redisReply *info;
    TRY(redis_borrow(STORE_GALLERIES, pool, &redis));
    if (redis_call(redis, &info, "INFO") != STATUS_OK)
        return STATUS_OK; /* an ACL may hide it */
    if (strstr(info->str, "maxmemory_policy:allkeys") && !strstr(info->str, "maxmemory:0\r"))
        return FAIL(pool->problem, STATUS_INVALID, "store_evicts",
                    "This Redis evicts any key when it is full, which would lose galleries. Set its "
                    "maxmemory-policy to noeviction or a volatile-* policy.");
    if (strstr(info->str, "aof_enabled:0"))
        log_message(LOG_WARNING, "store_not_durable",
                    "This Redis has appendonly off, so a crash of it loses recent changes to galleries.");
    return STATUS_OK;
}

Status store_start(Problem *problem) {
    const char *urls[STORE_COUNT] = {config.redis, config.session_redis};
    for (Store store = 0; store < STORE_COUNT; store++) {
        if (!urls[store])
            TRY(embedded_start(store, &embedded[store], problem));
        TRY(address_parse(urls[store] ? urls[store] : embedded_url(embedded[store]), &addresses[store],
                          problem));
    }
    for (Store store = 0; store < STORE_COUNT; store++)
        TRY(await_store(store, problem));
    Pool pool = {problem};
    const Status status = config.redis ? check_no_eviction(&pool) : STATUS_OK;
    pool_clear(&pool);
    return status;
}

void store_tick(void) {
    for (Store store = 0; store < STORE_COUNT; store++) {
        if (embedded[store]) {
            embedded_supervise(embedded[store]);
            purge_step(store);
        }
    }
}

void store_stop(void) {
    for (Store store = 0; store < STORE_COUNT; store++) {
        redis_close_idle(store);
        if (embedded[store])
            embedded_stop(embedded[store]);
    }
}
