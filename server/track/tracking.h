/* A tracking session's state, and its record in Redis. */
#pragma once

#include "models/track/track.h"
#include "server/base/limits.h"
#include "server/faces/recognise.h"
#include "server/sessions/session.h"
#include "server/track/framing.h"

/* Stored as it is, in the field "settings". */
typedef struct {
    char method[24];
    char model[MOST_NAME_BYTES + 4]; /* the face model that names targets, or "" */
    int32_t width, height;
} TrackSettings;

/* The enrolled image that a target's face last matched, or "". The name is looked up for each reply, so that
 * an erased subject leaves sessions at once. */
typedef struct {
    char image[UUID_TEXT_BYTES];
    uint8_t strikes; /* frames in a row whose face was clearly someone else's */
    uint8_t misses;  /* periodic readings since that match whose face was not recognised */
    uint8_t unused;
} Likeness;

typedef struct {
    TrackSettings settings;
    Framing framing;
    const TrackMethod *method;
    int count, next_id;
    Target *targets;
    Likeness *likenesses;   /* one for each target */
    double next_checkpoint; /* of the appearances, on the monotonic clock */
} Tracking;

/* Adds a target that is `starting`. There must be fewer than MOST_TARGETS. */
void tracking_add(Tracking *tracking, Box window);

/* The target's index, or -1. */
int tracking_find(const Tracking *tracking, int64_t id);

/* Also erases its stored appearance. */
void tracking_remove(Turn *turn, int index);

/* Runs a job over the targets, and stores the appearances that are new or due. `picture` is the job's. */
Status tracking_run(Turn *turn, const Picture *frame, int elapsed, Image picture);

/* Stores all that changes with each frame. */
void tracking_store(Turn *turn);

/* For the session's kind. */
Status tracking_restore(Turn *turn);
size_t tracking_bytes(const void *state);
void tracking_close(void *state);
