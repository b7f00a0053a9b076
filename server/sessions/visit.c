#include "server/sessions/visit.h"

#include "server/http/keys.h"
#include "server/http/query.h"

enum { MOST_ATTEMPTS = 4 };

Status visit_confirm(Visit *visit) {
    if (!visit->assumed)
        return STATUS_OK;
    visit->assumed = false;
    Record stored;
    TRY(record_watch(&visit->turn, &stored));
    if (stored.exists && stored.stamp == visit->record.stamp)
        return STATUS_OK;
    return redis_fail_conflict(&visit->turn.request->problem);
}

static Status find_record(Visit *visit, bool trusting) {
    Resident *resident = visit->resident;
    visit->assumed = trusting && resident->state && resident->device == visit->turn.request->device;
    if (visit->assumed)
        visit->record = resident->record;
    else
        TRY(record_watch(&visit->turn, &visit->record));
    if (!visit->record.exists || resident->record.stamp != visit->record.stamp)
        resident_unload(resident);
    return STATUS_OK;
}

static Status attempt(Visit *visit, VisitBody *body, const void *context) {
    Turn *turn = &visit->turn;
    g_array_set_size(turn->changes, 0);
    turn->kind = visit->record.kind;
    turn->stored_format = visit->record.kind_format;
    turn->frame = visit->record.frame;
    turn->elapsed = 0;
    turn->changed = false;
    const Status status = body(visit, context);
    if ((status >= STATUS_BUSY || (status != STATUS_OK && turn->changed)) &&
        turn->state == visit->resident->state)
        resident_unload(visit->resident);
    /* A refusal may rest on a record that is out of date. */
    if (status != STATUS_OK && status < STATUS_BUSY)
        TRY(visit_confirm(visit));
    return status;
}

static Status run_attempts(Visit *visit, bool trusting, VisitBody *body, const void *context) {
    Request *request = visit->turn.request;
    const Reply blank = request->reply;
    for (int number = 1;; number++) {
        TRY(find_record(visit, trusting && number == 1));
        const Status status = attempt(visit, body, context);
        if (status == STATUS_OK || !redis_conflicted(&request->problem) || number == MOST_ATTEMPTS)
            return status;
        request->reply = blank;
        request->problem_fields = NULL;
    }
}

static Status run_visit(Request *request, bool trusting, VisitBody *body, const void *context) {
    const char *key = request_printf(request, SESSION_KEY_PREFIX "%s:%s", key_owner(request->key),
                                     request_path(request, "id"));
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(FieldChange));
    Visit visit = {{.request = request, .key = key, .changes = changes}, .resident = cache_enter(key)};
    Status status = redis_borrow(STORE_SESSIONS, &request->pool, &visit.turn.redis);
    if (status == STATUS_OK)
        status = run_attempts(&visit, trusting, body, context);
    pool_release(&request->pool, visit.turn.redis);
    cache_leave(visit.resident);
    return status;
}

Status visit_run(Request *request, VisitBody *body, const void *context) {
    return run_visit(request, false, body, context);
}

Status visit_run_trusting(Request *request, VisitBody *body, const void *context) {
    return run_visit(request, true, body, context);
}

Status visit_require(Visit *visit) {
    Request *request = visit->turn.request;
    if (visit->record.exists)
        return query_check_kind(request, visit->record.kind->name);
    return REFUSE(request, STATUS_NOT_FOUND, "no_session",
                  "There is no session %s. It may have expired: open it with a PUT and its first frame.",
                  request_path(request, "id"));
}

void visit_new_state(Visit *visit, Resident *resident) {
    const Record *record = &visit->record;
    resident_unload(resident);
    *resident = (Resident){*record, g_malloc0(record->kind->state_bytes), visit->turn.request->device};
    visit->turn.kind = record->kind;
    visit->turn.state = resident->state;
}

static Status restore(Turn *turn, Resident *resident) {
    Bytes pre;
    TRY(turn_load_optional(turn, "pre", &pre));
    turn->request->pre = resident->pre = g_strndup((const char *)pre.data, pre.size);
    return turn->kind->restore(turn);
}

static Status load_state(Visit *visit) {
    Resident *resident = visit->resident;
    Turn *turn = &visit->turn;
    turn->state = resident->state;
    if (resident->state && resident->device == turn->request->device)
        return STATUS_OK;
    visit_new_state(visit, resident);
    const Status status = restore(turn, resident);
    if (status == STATUS_OK)
        return STATUS_OK;
    resident_unload(resident);
    /* Fields that are read one by one disagree if another replica commits in between. */
    if (status < STATUS_BUSY)
        TRY(record_touch(turn, &visit->record));
    return status;
}

Status visit_load(Visit *visit) {
    Request *request = visit->turn.request;
    TRY(load_state(visit));
    const char *pre = request->pre = visit->resident->pre;
    if (!query_given(request, "pre") || g_str_equal(query_text(request, "pre"), pre ? pre : ""))
        return STATUS_OK;
    return REFUSE(
        request, STATUS_CONFLICT, "other_pre",
        "A session keeps the pre that it was opened with, here \"%.200s\". Leave pre out, or open another.",
        pre ? pre : "");
}

static Status write_record(Visit *visit, Bytes reply, bool replace) {
    if (visit->assumed && record_is_small_change(&visit->turn, reply)) {
        visit->assumed = false;
        return record_swap(&visit->turn, &visit->record, reply);
    }
    TRY(visit_confirm(visit));
    return record_commit(&visit->turn, &visit->record, reply, replace);
}

Status visit_commit(Visit *visit, Bytes reply, bool replace) {
    const Status status = write_record(visit, reply, replace);
    visit->resident->record = visit->record;
    if (status != STATUS_OK)
        resident_unload(visit->resident);
    return status;
}

typedef struct {
    const SessionKind *kind;
    SessionAction *action;
} Errand;

static Status run_errand(Visit *visit, const void *context) {
    const Errand *errand = context;
    TRY(visit_require(visit));
    if (errand->kind && errand->kind != visit->record.kind)
        return REFUSE(visit->turn.request, STATUS_CONFLICT, "wrong_kind",
                      "This route is for %s sessions, and this is a %s session.", errand->kind->name,
                      visit->record.kind->name);
    TRY(visit_load(visit));
    TRY(errand->action(&visit->turn));
    return visit->turn.changes->len > 0 ? visit_commit(visit, (Bytes){0}, false)
                                        : record_touch(&visit->turn, &visit->record);
}

Status session_visit(Request *request, const SessionKind *kind, SessionAction *action) {
    return visit_run(request, run_errand, &(Errand){kind, action});
}
