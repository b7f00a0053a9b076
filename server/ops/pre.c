#include "server/ops/pre.h"

#include "server/base/config.h"

static Status check_step(Request *request, const Step *step) {
    const Operator *op = step->op;
    const char *reason = NULL;
    if (step->with_second)
        reason = "with a second image";
    else if (op->yields != YIELDS_IMAGE)
        reason = "at all: its result is not a picture of the scene";
    else if (op->movement > request->pre_movement)
        reason =
            "here: it moves pixels, and this reply could not be given in the coordinates of the image that "
            "was sent. Use /v1/process first";
    return reason
               ? REFUSE(request, STATUS_INVALID, "bad_operator", "pre does not take %s %s.", op->name, reason)
               : STATUS_OK;
}

Status pre_plan_chain(Request *request, Chain *chain, const Picture *first, const Picture *second) {
    const ChainInput input = {first->image, second ? second->image : (Image){0}, first->has_alpha,
                              (size_t)config.max_megapixels * 1000000};
    return chain_plan(chain, input, &request->problem);
}

Status pre_plan(Request *request, Picture *picture) {
    if (!request->pre)
        return STATUS_OK;
    Prepared *prepared;
    TRY(POOL_ALLOC(&request->pool, prepared, 1));
    Chain *chain = &prepared->chain;
    TRY(chain_parse(request->pre, chain, &request->problem));
    for (int i = 0; i < chain->count; i++)
        TRY(check_step(request, &chain->steps[i]));
    TRY(pre_plan_chain(request, chain, picture, NULL));
    if (chain->seconds * request->upload_count > MOST_CHAIN_SECONDS)
        return REFUSE(
            request, STATUS_TOO_LARGE, "too_much_work",
            "pre would take about %.2f s of one core, and the request's %d images share %d s. Send fewer.",
            chain->seconds, request->upload_count, MOST_CHAIN_SECONDS);
    prepared->sent = picture->image;
    picture->prepared = prepared;
    picture->image = chain->target;
    picture->has_alpha = chain->has_alpha;
    return STATUS_OK;
}

Matrix picture_corners_to_sent(const Picture *picture) {
    return matrix_product(matrix_zoom(1, 0.5, 0.5),
                          matrix_product(picture_to_sent(picture), matrix_zoom(1, -0.5, -0.5)));
}
