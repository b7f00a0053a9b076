/* What a kind of session may ask of its turn. */
#include "server/http/reply.h"
#include "server/sessions/record.h"

/* Keeps a kind's fields apart from the record's own. */
#define FIELD_PREFIX "."

cJSON *turn_reply(Turn *turn) {
    cJSON *reply = reply_object(turn->request);
    json_add_text(reply, "id", request_path(turn->request, "id"));
    json_add_integer(reply, "frame", turn->frame);
    return reply;
}

static void add_change(Turn *turn, const char *field, Bytes value, bool erase) {
    const FieldChange change = {request_printf(turn->request, FIELD_PREFIX "%s", field), value, erase};
    g_array_append_val(turn->changes, change);
}

void turn_store(Turn *turn, const char *field, Bytes value) {
    add_change(turn, field, value, false);
}

void turn_erase(Turn *turn, const char *field) {
    add_change(turn, field, (Bytes){0}, true);
}

Status turn_damaged(Turn *turn) {
    return REFUSE(turn->request, STATUS_CONFLICT, "damaged_session",
                  "The stored session is damaged. Delete it, or replace it with a PUT.");
}

Status turn_load_optional(Turn *turn, const char *field, Bytes *value) {
    const redisReply *reply;
    TRY(redis_call(turn->redis, &reply, "HGET %s " FIELD_PREFIX "%s", turn->key, field));
    *value = redis_bytes(reply);
    turn->last_loaded = reply;
    return STATUS_OK;
}

void turn_unload_last(Turn *turn) {
    pool_release(&turn->request->pool, g_steal_pointer(&turn->last_loaded));
}

Status turn_load(Turn *turn, const char *field, Bytes *value) {
    TRY(turn_load_optional(turn, field, value));
    return value->data ? STATUS_OK : turn_damaged(turn);
}

Status turn_load_exactly(Turn *turn, const char *field, void *target, size_t bytes) {
    Bytes value;
    TRY(turn_load(turn, field, &value));
    if (value.size != bytes)
        return turn_damaged(turn);
    memcpy(target, value.data, bytes);
    return STATUS_OK;
}

Status turn_check_size(Turn *turn, Image frame, int width, int height) {
    if (frame.width == width && frame.height == height)
        return STATUS_OK;
    return REFUSE(turn->request, STATUS_CONFLICT, "frame_size",
                  "This frame is %d x %d, and the session's are %d x %d. Resize it, or open a new session.",
                  frame.width, frame.height, width, height);
}
