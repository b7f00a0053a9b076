/* Sessions: state that lives on a device between frames, with Redis as the record.
 *
 * A kind of session supplies the functions below, and this layer does the rest: ownership, order, frame
 * numbers, repeats, commits, eviction and moves between replicas. Each function sees one session alone, in a
 * Turn, and may run again on reloaded state if another replica commits first.
 *
 * A function that refuses a request (any status before STATUS_BUSY) must leave the state as it was. After any
 * other failure the state is closed, and restored from Redis for the next request.
 */
#pragma once

#include <glib.h>

#include "server/http/request.h"

typedef struct SessionKind SessionKind;

typedef struct {
    Request *request;
    const SessionKind *kind;
    void *state;       /* the kind's own struct, on request->device */
    int64_t frame;     /* the number of the request's frame, or else of the session's last */
    int elapsed;       /* frames since the last one; 0 unless there is a new one */
    Bytes file;        /* the request's frame, for work_decode */
    int stored_format; /* for `restore`: the kind's `format` when the session was made */

    bool changed; /* set it once the state has changed: a refusal after that closes the state too */

    /* The layer's own. */
    struct Redis *redis;
    const char *key;
    GArray *changes;
    const void *last_loaded;
} Turn;

typedef Status SessionAction(Turn *turn);

struct SessionKind {
    const char *name;
    int format; /* raise it when stored fields change, and keep `restore` reading the older ones */
    int default_ttl;
    size_t state_bytes;

    /* These set the reply. `open` gets zeroed state, the PUT's query and the first frame. */
    SessionAction *open, *step;
    /* Optional: answers the last frame again. Without it, the reply is stored with each frame. */
    SessionAction *repeat;
    /* Optional: answers GET /v1/sessions/{id}/image. */
    SessionAction *render;

    /* Rebuilds zeroed state from the stored fields. */
    SessionAction *restore;
    /* Adds to the answer of GET /v1/sessions/{id}. */
    Status (*describe)(Turn *turn, cJSON *reply);
    size_t (*device_bytes)(const void *state);
    /* Frees what the state holds. It also gets state that `open` or `restore` left half made. */
    void (*close)(void *state);
};

/* An object with "id" and "frame", to add to and pass to reply_json. */
cJSON *turn_reply(Turn *turn);

/* Changes a stored field when the turn commits, with all others or not at all. The name is copied, but the
 * bytes must last until the action has returned and the turn has committed: use the request's memory or the
 * state's. */
void turn_store(Turn *turn, const char *field, Bytes value);
void turn_erase(Turn *turn, const char *field);

/* Reads a stored field, and fails if it is absent. The bytes last until the request ends. */
Status turn_load(Turn *turn, const char *field, Bytes *value);

/* The same for a field that may be absent, which leaves NULL data. */
Status turn_load_optional(Turn *turn, const char *field, Bytes *value);

/* The same into a struct or array, whose size the field must have. */
Status turn_load_exactly(Turn *turn, const char *field, void *target, size_t bytes);

/* Frees the bytes of the field that was read last. */
void turn_unload_last(Turn *turn);

/* Refuses a frame that is not of the session's size. */
Status turn_check_size(Turn *turn, Image frame, int width, int height);

/* The failure for stored fields that make no sense. */
Status turn_damaged(Turn *turn);

/* For a route under /v1/sessions/{id}: runs `action` on that session, and commits what it stored. `kind` may
 * be NULL for any. */
Status session_visit(Request *request, const SessionKind *kind, SessionAction *action);
