/* Talking to Redis. Every key begins with "sightd:".
 *
 *     Redis *redis;
 *     TRY(redis_borrow(STORE_GALLERIES, &request->pool, &redis));
 *     redis_watch(redis, key);
 *     TRY(redis_call(redis, &reply, "HGET %s version", key));
 *     redis_begin(redis);
 *     redis_send(redis, "HSET %s face %b", key, bytes, size);
 *     TRY(redis_commit(redis, NULL));
 *
 * Formats are hiredis's, where each %s or %b is part of one argument whatever it holds. Replies last as long
 * as the pool. Any error reply is a failure, reported in the pool's problem. For Lua, send EVAL with the
 * script as an argument, and keep blobs out of it.
 */
#pragma once

#include <hiredis/hiredis.h>

#include "server/base/bytes.h"
#include "server/base/pool.h"

typedef enum { STORE_GALLERIES, STORE_SESSIONS, STORE_COUNT } Store;

typedef struct Redis Redis;

/* The connection is the caller's until the pool is cleared, or pool_release(pool, redis). */
Status redis_borrow(Store store, Pool *pool, Redis **borrowed);

/* These only queue a command. */
void redis_send(Redis *redis, const char *format, ...);
void redis_send_list(Redis *redis, const Bytes *arguments, int count);

/* Sends what is queued, and takes the oldest reply that has not been taken. */
Status redis_receive(Redis *redis, const redisReply **result);

/* Sends what is queued, and takes all replies. `last` may be NULL. */
Status redis_flush(Redis *redis, const redisReply **last);

/* redis_send, then redis_flush. */
Status redis_call(Redis *redis, const redisReply **reply, const char *format, ...);

/* A transaction. The commit gives the array of its replies; it changes nothing, and fails with
 * STATUS_CONFLICT and the code "write_conflict", if a watched key has changed. */
void redis_watch(Redis *redis, const char *key);
void redis_begin(Redis *redis);
Status redis_commit(Redis *redis, const redisReply **replies);
Status redis_fail_conflict(Problem *problem);
bool redis_conflicted(const Problem *problem);

/* Queue this in a transaction that deletes personal data: the embedded Redis then rewrites its files. */
void redis_note_erasure(Redis *redis);
#define REDIS_PURGED_KEY "sightd:purged"

/* A string reply's bytes; NULL data for nil. */
static inline Bytes redis_bytes(const redisReply *reply) {
    return reply->type == REDIS_REPLY_NIL ? (Bytes){0} : bytes_of(reply->str, reply->len);
}

/* An integer reply, or a string that holds one; 0 for nil. */
int64_t redis_integer(const redisReply *reply);
