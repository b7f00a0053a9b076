/* Reading, listing and deleting sessions. */
#include <microhttpd.h>

#include "generated/api.h"
#include "server/base/feature.h"
#include "server/http/keys.h"
#include "server/http/query.h"
#include "server/http/reply.h"
#include "server/sessions/visit.h"

static Status describe_session(Visit *visit, const void *unused) {
    Turn *turn = &visit->turn;
    TRY(visit_require(visit));
    TRY(visit_load(visit));
    cJSON *reply = reply_object(turn->request);
    record_describe(&visit->record, request_path(turn->request, "id"), reply);
    TRY(turn->kind->describe(turn, reply));
    TRY(record_touch(turn, &visit->record));
    return reply_json(turn->request, MHD_HTTP_OK, reply);
}

Status route_get_session(Request *request) {
    return visit_run(request, describe_session, NULL);
}

static Status render_session(Turn *turn) {
    if (turn->kind->render)
        return turn->kind->render(turn);
    return REFUSE(turn->request, STATUS_CONFLICT, "wrong_kind", "A %s session has no image.",
                  turn->kind->name);
}

Status route_get_session_image(Request *request) {
    return session_visit(request, NULL, render_session);
}

static Status delete_session(Visit *visit, const void *unused) {
    TRY(visit_require(visit));
    TRY(record_delete(&visit->turn));
    resident_unload(visit->resident);
    return reply_empty(visit->turn.request);
}

Status route_delete_session(Request *request) {
    return visit_run(request, delete_session, NULL);
}

Status route_list_sessions(Request *request) {
    const char *owner = key_owner(request->key), *after = query_text(request, "after");
    const size_t limit = (size_t)query_integer(request, "limit"), id_offset = strlen(owner) + 1;
    Redis *redis;
    const redisReply *members;
    TRY(redis_borrow(STORE_SESSIONS, &request->pool, &redis));
    /* A semicolon is the character after a colon. */
    TRY(redis_call(redis, &members, "ZRANGEBYLEX " SESSION_INDEX " (%s:%s (%s; LIMIT 0 %d", owner,
                   after ? after : "", owner, (int)limit + 1));
    const size_t count = MIN(members->elements, limit);
    for (size_t i = 0; i < count; i++)
        record_ask(redis, request_printf(request, SESSION_KEY_PREFIX "%s", members->element[i]->str));
    cJSON *reply = reply_object(request), *list = json_add_array(reply, "sessions");
    for (size_t i = 0; i < count; i++) {
        const redisReply *fields;
        TRY(redis_receive(redis, &fields));
        const Record record = record_parse(fields);
        if (record.exists && !record.too_new)
            record_describe(&record, members->element[i]->str + id_offset, json_add_object(list, NULL));
    }
    json_add_text(reply, "next",
                  members->elements > limit ? members->element[limit - 1]->str + id_offset : NULL);
    return reply_json(request, MHD_HTTP_OK, reply);
}

static void sweep(void) {
    cache_drop_expired();
    Pool pool = {&(Problem){0}};
    Redis *redis;
    if (redis_borrow(STORE_SESSIONS, &pool, &redis) == STATUS_OK)
        record_sweep(redis); /* a failure is tried again in a second */
    pool_clear(&pool);
}

static void unload_all(void) {
    cache_shed(NULL);
}

FEATURE(sessions, .tick = sweep, .shed = cache_shed, .stop = unload_all);
