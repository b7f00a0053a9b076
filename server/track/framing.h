/* A session whose `pre` crops or resizes tracks in the smaller frame, and speaks in the one that is sent. */
#pragma once

#include "models/track/target.h"
#include "server/ops/pre.h"

/* Stored as it is, in the field "framing", if the session has a `pre`. Whole numbers are pixel corners. */
typedef struct {
    int32_t width, height; /* of the frames that are sent */
    double scale_x, scale_y, x, y;
} Framing;

Framing framing_of(const Picture *frame);

/* x, y, width and height in the frame that is sent become those in the frame that is tracked. */
void framing_to_tracked(const Framing *framing, double box[4]);

Box framing_sent_box(const Framing *framing, Box box);
Ellipse framing_sent_ellipse(const Framing *framing, Ellipse ellipse);
