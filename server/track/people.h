/* Targets that start from faces, and the names that they carry. */
#pragma once

#include "server/track/tracking.h"

typedef struct {
    const Snapshot *model;       /* NULL if the session has none, or it has been deleted */
    FaceReading reading;         /* empty unless the frame was read */
    bool in_doubt[MOST_TARGETS]; /* the target had just been recovered, and so may be on someone else */
} People;

/* Finds the session's model. With `required`, a model that does not exist is a refusal. */
Status people_open(Turn *turn, bool required, People *people);

/* Finds the frame's faces, and identifies them if there is a model. */
Status people_read(Turn *turn, const Picture *frame, People *people);

/* Adds a target for each face that is in no target's window, as far as there is room. Returns how many. */
int people_add_targets(Tracking *tracking, const People *people);

/* Gives each target the identity of its face. One whose face was not recognised keeps what it had, unless it
 * is in doubt. */
void people_label(Tracking *tracking, const People *people);

/* NULL for a stranger. */
const char *people_name(const People *people, const Likeness *likeness);
