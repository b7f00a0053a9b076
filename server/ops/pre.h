/* `pre`: a chain that each image of a request goes through on its way to the job. work_decode plans it, so a
 * route sees only the picture that will come out, and the batch's load stage runs it on the job's device.
 *
 * Operators that move pixels are refused unless the route raises request->pre_movement before it decodes,
 * which promises that it maps its results back with picture_to_sent. */
#pragma once

#include "models/ops/chain.h"
#include "server/codec/picture.h"
#include "server/http/request.h"

typedef struct Prepared {
    Image sent; /* as Picture.image would have been */
    Chain chain;
} Prepared;

/* Makes a picture that has just been decoded stand for the result of request->pre, if there is one. */
Status pre_plan(Request *request, Picture *picture);

/* The planning that /v1/process shares. `second` may be NULL. */
Status pre_plan_chain(Request *request, Chain *chain, const Picture *first, const Picture *second);

static inline Image picture_sent(const Picture *picture) {
    return picture->prepared ? picture->prepared->sent : picture->image;
}

/* From the picture to the image that was sent, with whole numbers at pixel centres, as in matrices. */
static inline Matrix picture_to_sent(const Picture *picture) {
    return picture->prepared ? picture->prepared->chain.to_source : matrix_identity();
}

/* The same with whole numbers at pixel corners, as in boxes. */
Matrix picture_corners_to_sent(const Picture *picture);
