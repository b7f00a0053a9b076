#include "server/track/edits.h"

#include "server/http/query.h"

static Status clip_box(Request *request, const Tracking *tracking, double *numbers, const char *text,
                       Box *box) {
    const TrackSettings *settings = &tracking->settings;
    framing_to_tracked(&tracking->framing, numbers);
    const double x = fmax(numbers[0], 0), y = fmax(numbers[1], 0);
    const double width = fmin(numbers[0] + numbers[2], settings->width) - x,
                 height = fmin(numbers[1] + numbers[3], settings->height) - y;
    if (width < LEAST_TARGET_SIDE || height < LEAST_TARGET_SIDE)
        return REFUSE(
            request, STATUS_INVALID, "bad_parameter",
            "Too little of the box %.60s is visible in the %d x %d frame: it needs %d pixels each way.", text,
            settings->width, settings->height, LEAST_TARGET_SIDE);
    *box = (Box){(float)x, (float)y, (float)width, (float)height};
    return STATUS_OK;
}

static Status read_addition(Request *request, const Tracking *tracking, const char *text, Edit *edit) {
    double numbers[4];
    if (!query_parse_numbers(text, numbers, 4))
        return REFUSE(request, STATUS_INVALID, "bad_parameter",
                      "box must be x,y,width,height, not \"%.60s\".", text);
    edit->index = -1;
    return clip_box(request, tracking, numbers, text, &edit->window);
}

static Status read_move(Request *request, const Tracking *tracking, const char *text, Edit *edit) {
    double numbers[5];
    if (!query_parse_numbers(text, numbers, 5) || numbers[0] != rint(numbers[0]) ||
        fabs(numbers[0]) > INT32_MAX)
        return REFUSE(request, STATUS_INVALID, "bad_parameter",
                      "move must be id,x,y,width,height, not \"%.60s\".", text);
    edit->index = tracking_find(tracking, (int64_t)numbers[0]);
    if (edit->index < 0)
        return REFUSE(request, STATUS_NOT_FOUND, "no_target", "The session has no target %.0f to move.",
                      numbers[0]);
    edit->before = tracking->targets[edit->index].sighting;
    return clip_box(request, tracking, numbers + 1, text, &edit->window);
}

Status edits_read(Request *request, const Tracking *tracking, Edits *edits) {
    *edits = (Edits){request_keep(request, g_new(Edit, request->query_count + 1))};
    for (const char *text; (text = query_nth(request, "box", edits->count)); edits->count++)
        TRY(read_addition(request, tracking, text, &edits->list[edits->count]));
    const int additions = edits->count;
    if (tracking->count + additions > MOST_TARGETS)
        return REFUSE(request, STATUS_TOO_LARGE, "too_many_targets",
                      "A session may have %d targets. Delete some, or open another.", MOST_TARGETS);
    for (const char *text; (text = query_nth(request, "move", edits->count - additions)); edits->count++)
        TRY(read_move(request, tracking, text, &edits->list[edits->count]));
    return STATUS_OK;
}

void edits_apply(Tracking *tracking, Edits edits) {
    for (const Edit *edit = edits.list; edit < edits.list + edits.count; edit++) {
        if (edit->index < 0) {
            tracking_add(tracking, edit->window);
            continue;
        }
        Target *target = &tracking->targets[edit->index];
        target->sighting = (Sighting){target->sighting.id, .window = edit->window};
        target->starting = true;
    }
}

void edits_confirm(Tracking *tracking, Edits edits) {
    for (const Edit *edit = edits.list; edit < edits.list + edits.count; edit++)
        if (edit->index >= 0)
            tracking->likenesses[edit->index] = (Likeness){0};
}

void edits_undo(Tracking *tracking, Edits edits) {
    for (const Edit *edit = edits.list; edit < edits.list + edits.count; edit++) {
        if (edit->index >= 0) {
            tracking->targets[edit->index].sighting = edit->before;
            continue;
        }
        gpu_free(&tracking->targets[--tracking->count].appearance);
        tracking->next_id--;
    }
}
