/* A session in Redis: the hash sightd:session:OWNER:ID, which expires by itself, and the member OWNER:ID of
 * the sorted set sightd:sessions, which is swept. The hash holds the fields of a Record, the last reply, and
 * the kind's own fields. */
#pragma once

#include "server/sessions/session.h"
#include "server/store/redis.h"

#define SESSION_KEY_PREFIX "sightd:session:"
#define SESSION_INDEX "sightd:sessions"

enum { RECORD_FORMAT = 1 };

typedef struct {
    bool exists;
    bool too_new; /* a later release wrote it, so nothing else here is known */
    const SessionKind *kind;
    int kind_format, ttl;
    int64_t stamp;         /* random, and new with each commit: cached state is current if it has the same */
    int64_t frame, digest; /* of the last frame */
    int64_t created, updated; /* milliseconds since 1970 */
} Record;

typedef struct {
    const char *field;
    Bytes value;
    bool erase;
} FieldChange;

const SessionKind *session_kind_named(const char *name);

/* Queues the command whose reply record_parse reads. */
void record_ask(Redis *redis, const char *key);
Record record_parse(const redisReply *reply);

/* Reads the record, and watches it until the next commit on that connection. */
Status record_watch(const Turn *turn, Record *record);

/* Gives the record a new stamp, and writes it with the turn's changes. `reply` may have NULL data. */
Status record_commit(const Turn *turn, Record *record, Bytes reply, bool replace);

/* Whether the turn's changes suit record_swap. Redis copies and hashes whatever passes through a script. */
bool record_is_small_change(const Turn *turn, Bytes reply);

/* As record_commit, for a record that is not watched: it conflicts unless Redis has the record's stamp. */
Status record_swap(const Turn *turn, Record *record, Bytes reply);

Status record_last_reply(const Turn *turn, Bytes *reply);
Status record_touch(const Turn *turn, const Record *record);
Status record_delete(const Turn *turn);
void record_describe(const Record *record, const char *id, cJSON *json);

/* Counts the sessions of all owners. Expired ones count until they are swept. */
Status record_count(Redis *redis, int64_t *count);

/* Checks the next twentieth of the index, and drops those that have expired. */
Status record_sweep(Redis *redis);
