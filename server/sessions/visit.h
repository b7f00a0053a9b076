/* One request's time at one session: its place in line, the stored record, and the state on the device. */
#pragma once

#include "server/sessions/cache.h"
#include "server/sessions/record.h"

typedef struct {
    Turn turn;
    Record record;
    Resident *resident;
    bool assumed; /* the record is the resident's, and Redis has yet to agree */
} Visit;

typedef Status VisitBody(Visit *visit, const void *context);

/* Waits in line for the session that the path names, reads its record, which may not exist, and calls `body`.
 * It does so again if another replica changed the session meanwhile. */
Status visit_run(Request *request, VisitBody *body, const void *context);

/* The same, but takes the resident's record on trust, which saves a round trip to Redis. The body must end in
 * visit_commit or a failure, or else call visit_confirm. */
Status visit_run_trusting(Request *request, VisitBody *body, const void *context);

/* Conflicts unless Redis has the visit's record, which is then watched. */
Status visit_confirm(Visit *visit);

/* Refuses a session that does not exist. */
Status visit_require(Visit *visit);

/* Makes turn.state that of the record, on the request's device. */
Status visit_load(Visit *visit);

/* Gives the resident zeroed state of the record's kind, in place of any other. */
void visit_new_state(Visit *visit, Resident *resident);

/* Commits the turn. On failure the state, which is now ahead of the record, is closed. */
Status visit_commit(Visit *visit, Bytes reply, bool replace);
