#include "server/sessions/record.h"

#include "server/base/feature.h"

#define FIELDS "format kind kind_format ttl stamp frame digest created updated"
enum { FORMAT, KIND, KIND_FORMAT, TTL, STAMP, FRAME, DIGEST, CREATED, UPDATED };

enum { MOST_SCRIPT_BYTES = 8 << 10, SWEPT_AT_ONCE = 500, CALLS_A_SWEEP = 20 };

const SessionKind *session_kind_named(const char *name) {
    for (const Feature *feature = feature_list(); name && feature; feature = feature->next)
        if (feature->session && g_str_equal(feature->session->name, name))
            return feature->session;
    return NULL;
}

void record_ask(Redis *redis, const char *key) {
    redis_send(redis, "HMGET %s " FIELDS, key);
}

Record record_parse(const redisReply *reply) {
    redisReply *const *fields = reply->element;
    Record record = {.exists = fields[FORMAT]->type != REDIS_REPLY_NIL,
                     .kind = session_kind_named(fields[KIND]->str),
                     .kind_format = (int)redis_integer(fields[KIND_FORMAT]),
                     .ttl = (int)redis_integer(fields[TTL]),
                     .stamp = redis_integer(fields[STAMP]),
                     .frame = redis_integer(fields[FRAME]),
                     .digest = redis_integer(fields[DIGEST]),
                     .created = redis_integer(fields[CREATED]),
                     .updated = redis_integer(fields[UPDATED])};
    record.too_new = record.exists && (redis_integer(fields[FORMAT]) > RECORD_FORMAT || !record.kind ||
                                       record.kind_format > record.kind->format);
    return record;
}

Status record_watch(const Turn *turn, Record *record) {
    const redisReply *reply;
    redis_watch(turn->redis, turn->key);
    record_ask(turn->redis, turn->key);
    TRY(redis_flush(turn->redis, &reply));
    *record = record_parse(reply);
    if (record->too_new)
        return REFUSE(turn->request, STATUS_CONFLICT, "newer_format",
                      "A later release of sightd stored this session. Use that release, or another id.");
    return STATUS_OK;
}

static const char *index_member(const Turn *turn) {
    return turn->key + strlen(SESSION_KEY_PREFIX);
}

static void send_beginning(const Turn *turn, Record *record) {
    record->created = g_get_real_time() / 1000;
    redis_send(turn->redis, "UNLINK %s", turn->key);
    /* A member that was there stands for a session that this one replaces, or that has expired. */
    redis_send(turn->redis, "EVAL %s 2 " SESSION_INDEX " " REDIS_PURGED_KEY " %s",
               "if redis.call('ZADD', KEYS[1], 0, ARGV[1]) == 0 then redis.call('DEL', KEYS[2]) end",
               index_member(turn));
    redis_send(turn->redis, "HSET %s format %d kind %s kind_format %d ttl %d created %lld", turn->key,
               RECORD_FORMAT, record->kind->name, record->kind->format, record->ttl,
               (long long)record->created);
}

static void add_pair(GArray *arguments, const char *field, Bytes value) {
    const Bytes pair[] = {bytes_of_text(field), value};
    g_array_append_vals(arguments, pair, LENGTH_OF(pair));
}

static Bytes text_of(const Turn *turn, int64_t number) {
    return bytes_of_text(request_printf(turn->request, "%lld", (long long)number));
}

/* Renews the record, and queues `command` followed by each field that changes and its value. */
static void send_fields(const Turn *turn, Record *record, Bytes reply, const Bytes *command, int words) {
    record->stamp = (int64_t)((uint64_t)g_random_int() << 32 | g_random_int());
    record->updated = g_get_real_time() / 1000;
    g_autoptr(GArray) arguments = g_array_sized_new(false, false, sizeof(Bytes), 24);
    g_array_append_vals(arguments, command, words);
    add_pair(arguments, "stamp", text_of(turn, record->stamp));
    add_pair(arguments, "frame", text_of(turn, record->frame));
    add_pair(arguments, "digest", text_of(turn, record->digest));
    add_pair(arguments, "updated", text_of(turn, record->updated));
    if (reply.data)
        add_pair(arguments, "reply", reply);
    for (guint i = 0; i < turn->changes->len; i++) {
        const FieldChange *change = &g_array_index(turn->changes, FieldChange, i);
        if (!change->erase)
            add_pair(arguments, change->field, change->value);
    }
    redis_send_list(turn->redis, (const Bytes *)arguments->data, (int)arguments->len);
}

Status record_commit(const Turn *turn, Record *record, Bytes reply, bool replace) {
    Redis *redis = turn->redis;
    redis_begin(redis);
    if (replace)
        send_beginning(turn, record);
    for (guint i = 0; i < turn->changes->len; i++)
        if (g_array_index(turn->changes, FieldChange, i).erase)
            redis_send(redis, "HDEL %s %s", turn->key, g_array_index(turn->changes, FieldChange, i).field);
    send_fields(turn, record, reply, (Bytes[]){BYTES_LITERAL("HSET"), bytes_of_text(turn->key)}, 2);
    redis_send(redis, "EXPIRE %s %d", turn->key, record->ttl);
    return redis_commit(redis, NULL);
}

bool record_is_small_change(const Turn *turn, Bytes reply) {
    size_t bytes = reply.size;
    for (guint i = 0; i < turn->changes->len; i++) {
        const FieldChange *change = &g_array_index(turn->changes, FieldChange, i);
        bytes += change->erase ? MOST_SCRIPT_BYTES : strlen(change->field) + change->value.size;
    }
    return bytes < MOST_SCRIPT_BYTES;
}

Status record_swap(const Turn *turn, Record *record, Bytes reply) {
    const Bytes command[] = {
        BYTES_LITERAL("EVAL"),
        BYTES_LITERAL("if redis.call('HGET', KEYS[1], 'stamp') ~= ARGV[1] then return 0 end "
                      "redis.call('HSET', KEYS[1], unpack(ARGV, 3)) "
                      "return redis.call('EXPIRE', KEYS[1], ARGV[2])"),
        BYTES_LITERAL("1"),
        bytes_of_text(turn->key),
        text_of(turn, record->stamp),
        text_of(turn, record->ttl)};
    const redisReply *swapped;
    send_fields(turn, record, reply, command, LENGTH_OF(command));
    TRY(redis_flush(turn->redis, &swapped));
    return swapped->integer ? STATUS_OK : redis_fail_conflict(&turn->request->problem);
}

Status record_last_reply(const Turn *turn, Bytes *reply) {
    const redisReply *stored;
    TRY(redis_call(turn->redis, &stored, "HGET %s reply", turn->key));
    *reply = redis_bytes(stored);
    return STATUS_OK;
}

/* A transaction, so that whatever the turn has read is known to have been one version. */
Status record_touch(const Turn *turn, const Record *record) {
    redis_begin(turn->redis);
    redis_send(turn->redis, "EXPIRE %s %d", turn->key, record->ttl);
    return redis_commit(turn->redis, NULL);
}

/* A script, because a full Redis refuses a transaction even if it only deletes. */
Status record_delete(const Turn *turn) {
    return redis_call(turn->redis, NULL, "EVAL %s 3 %s " REDIS_PURGED_KEY " " SESSION_INDEX " %s",
                      "redis.call('UNLINK', KEYS[1], KEYS[2]) return redis.call('ZREM', KEYS[3], ARGV[1])",
                      turn->key, index_member(turn));
}

void record_describe(const Record *record, const char *id, cJSON *json) {
    json_add_text(json, "id", id);
    json_add_text(json, "kind", record->kind->name);
    json_add_integer(json, "frame", record->frame);
    json_add_integer(json, "ttl", record->ttl);
    json_add_time(json, "created", record->created);
    json_add_time(json, "updated", record->updated);
}

Status record_count(Redis *redis, int64_t *count) {
    const redisReply *reply;
    TRY(redis_call(redis, &reply, "ZCARD " SESSION_INDEX));
    *count = reply->integer;
    return STATUS_OK;
}

/* Redis does nothing else while a script runs, so each is short. */
static Status sweep_page(Redis *redis) {
    static const char script[] = "local scan = redis.call('ZSCAN', KEYS[1], ARGV[2], 'COUNT', ARGV[3]) "
                                 "for i = 1, #scan[2], 2 do "
                                 "  if redis.call('EXISTS', ARGV[1] .. scan[2][i]) == 0 then "
                                 "    redis.call('ZREM', KEYS[1], scan[2][i]) "
                                 "    redis.call('DEL', KEYS[2]) "
                                 "  end "
                                 "end "
                                 "return scan[1]";
    static _Atomic int64_t cursor;
    const redisReply *reply;
    TRY(redis_call(redis, &reply,
                   "EVAL %s 2 " SESSION_INDEX " " REDIS_PURGED_KEY " " SESSION_KEY_PREFIX " %lld %d", script,
                   (long long)cursor, SWEPT_AT_ONCE));
    cursor = redis_integer(reply);
    return STATUS_OK;
}

Status record_sweep(Redis *redis) {
    int64_t count;
    TRY(record_count(redis, &count));
    for (int64_t swept = 0; swept * CALLS_A_SWEEP < count; swept += SWEPT_AT_ONCE)
        TRY(sweep_page(redis));
    return STATUS_OK;
}
