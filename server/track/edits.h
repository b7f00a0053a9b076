/* The targets that a request adds with `box` and moves with `move`. */
#pragma once

#include "server/track/tracking.h"

typedef struct {
    int index; /* of the target; -1 for a new one */
    Box window;
    Sighting before;
} Edit;

typedef struct {
    Edit *list;
    int count;
} Edits;

/* Changes nothing. Boxes are clipped to the frame. */
Status edits_read(Request *request, const Tracking *tracking, Edits *edits);

void edits_apply(Tracking *tracking, Edits edits);

/* For a frame that the targets have seen: one that was moved is no longer who it was. */
void edits_confirm(Tracking *tracking, Edits edits);

/* For a frame that was refused before the targets saw it. */
void edits_undo(Tracking *tracking, Edits edits);
