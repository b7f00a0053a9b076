/* PUT /v1/sessions/{id} and POST /v1/sessions/{id}/frames: a session's first frame, and those after it. */
#include <microhttpd.h>
#include <xxhash.h>

#include "generated/api.h"
#include "server/base/config.h"
#include "server/http/query.h"
#include "server/http/reply.h"
#include "server/http/uploads.h"
#include "server/sessions/visit.h"

static Status take_frame(Turn *turn, int64_t *digest) {
    TRY(upload_only(turn->request, &turn->file));
    *digest = (int64_t)XXH3_64bits(turn->file.data, turn->file.size);
    return STATUS_OK;
}

static Status commit_frame(Visit *visit, bool first) {
    const Turn *turn = &visit->turn;
    visit->record.frame = turn->frame;
    return visit_commit(visit, turn->kind->repeat ? (Bytes){0} : turn->request->reply.body, first);
}

static Status check_room(Visit *visit) {
    Request *request = visit->turn.request;
    const char *condition = request_header(request, "If-None-Match");
    if (visit->record.exists && condition && g_str_equal(condition, "*"))
        return REFUSE(request, STATUS_PRECONDITION, "session_exists",
                      "This session exists, and If-None-Match keeps it.");
    int64_t count = 0;
    if (!visit->record.exists)
        TRY(record_count(visit->turn.redis, &count));
    if (count < config.max_sessions)
        return STATUS_OK;
    return REFUSE(request, STATUS_BUSY, "too_many_sessions",
                  "%d sessions are open (--max-sessions). Delete some, or wait for them to expire.",
                  config.max_sessions);
}

/* The new state is made beside the old, so that a refused PUT leaves the old session as it was. */
static Status open_session(Visit *visit, const void *kind) {
    Turn *turn = &visit->turn;
    Request *request = turn->request;
    TRY(check_room(visit));
    const bool replaces = visit->record.exists;
    Record *record = &visit->record;
    *record = (Record){.exists = true, .kind = kind, .kind_format = ((const SessionKind *)kind)->format};
    record->ttl =
        query_given(request, "ttl") ? (int)query_integer(request, "ttl") : record->kind->default_ttl;
    TRY(take_frame(turn, &record->digest));
    turn->frame = 0;
    Resident fresh = {0};
    visit_new_state(visit, &fresh);
    fresh.pre = g_strdup(request->pre);
    if (request->pre)
        turn_store(turn, "pre", bytes_of_text(request->pre));
    const Status status = turn->kind->open(turn);
    resident_unload(status == STATUS_OK ? visit->resident : &fresh);
    TRY(status);
    *visit->resident = fresh;
    request->reply.status = replaces ? MHD_HTTP_OK : MHD_HTTP_CREATED;
    return commit_frame(visit, true);
}

Status route_open_session(Request *request) {
    const SessionKind *kind = session_kind_named(query_text(request, "kind"));
    TRY(query_check_kind(request, kind->name));
    return visit_run(request, open_session, kind);
}

static Status repeat_frame(Visit *visit) {
    Turn *turn = &visit->turn;
    TRY(visit_confirm(visit));
    if (turn->kind->repeat) {
        TRY(visit_load(visit));
        TRY(turn->kind->repeat(turn));
    } else {
        Bytes reply;
        TRY(record_last_reply(turn, &reply));
        reply_bytes(turn->request, MHD_HTTP_OK, "application/json", reply);
    }
    return record_touch(turn, &visit->record);
}

static Status refuse_old_frame(Request *request, int64_t frame, int64_t last) {
    json_add_integer(request_problem_fields(request), "last_frame", last);
    return REFUSE(request, STATUS_CONFLICT, "old_frame",
                  "Frame %lld %s. The session's last frame is %lld: send a higher number.", (long long)frame,
                  frame == last ? "came before with other bytes" : "is in the past", (long long)last);
}

static Status add_frame(Visit *visit, const void *unused) {
    Turn *turn = &visit->turn;
    Request *request = turn->request;
    TRY(visit_require(visit));
    int64_t digest;
    TRY(take_frame(turn, &digest));
    const int64_t last = visit->record.frame;
    const int64_t frame = query_given(request, "frame") ? query_integer(request, "frame") : last + 1;
    if (frame == last && digest == visit->record.digest)
        return repeat_frame(visit);
    if (frame <= last)
        return refuse_old_frame(request, frame, last);
    TRY(visit_load(visit));
    turn->frame = frame;
    turn->elapsed = (int)MIN(frame - last, INT_MAX);
    TRY(turn->kind->step(turn));
    visit->record.digest = digest;
    return commit_frame(visit, false);
}

Status route_add_frame(Request *request) {
    return visit_run_trusting(request, add_frame, NULL);
}
