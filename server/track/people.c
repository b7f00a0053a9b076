#include "server/track/people.h"

#include "server/http/keys.h"

Status people_open(Turn *turn, bool required, People *people) {
    Request *request = turn->request;
    const char *model = ((const Tracking *)turn->state)->settings.model;
    *people = (People){0};
    if (!model[0])
        return STATUS_OK;
    if (!key_has_scope(request->key, SCOPE_IDENTIFY) || !key_allows_model(request->key, model))
        return REFUSE(request, STATUS_FORBIDDEN, "missing_scope",
                      "Naming targets needs a key with the identify scope for the model %s.", model);
    const Status status = resident_get(request, model, &people->model);
    if (status == STATUS_NOT_FOUND && !required)
        people->model = NULL;
    else
        TRY(status);
    if (required && people->model->gallery.settings.face.input != FACE_PHOTO)
        return REFUSE(request, STATUS_INVALID, "bad_parameter",
                      "The model %s takes crops. Naming targets needs one that takes photos.", model);
    return STATUS_OK;
}

Status people_read(Turn *turn, const Picture *frame, People *people) {
    const Tracking *tracking = turn->state;
    for (int i = 0; i < tracking->count; i++)
        people->in_doubt[i] = tracking->targets[i].sighting.recovered;
    if (people->model)
        return faces_identify(turn->request, people->model, frame, faces_usual_options(), &people->reading);
    return faces_detect(turn->request, frame, faces_usual_options(), &people->reading);
}

static Box box_of(const Face *face) {
    return (Box){face->x, face->y, face->width, face->height};
}

/* The target whose window fits the face best, of those that cover half of it; or -1. */
static int owner_of(const Tracking *tracking, const Face *face) {
    int owner = -1;
    float best = 0;
    for (int i = 0; i < tracking->count; i++) {
        const Sighting *sighting = &tracking->targets[i].sighting;
        const float shared = box_area(box_intersect(sighting->window, box_of(face)));
        const float fit = shared / (box_area(sighting->window) + box_area(box_of(face)) - shared);
        if (!sighting->lost && shared >= 0.5F * min_f(box_area(box_of(face)), box_area(sighting->window)) &&
            fit > best) {
            owner = i;
            best = fit;
        }
    }
    return owner;
}

int people_add_targets(Tracking *tracking, const People *people) {
    const Box frame = {0, 0, (float)tracking->settings.width, (float)tracking->settings.height};
    const int before = tracking->count;
    for (int i = 0; i < people->reading.count && tracking->count < MOST_TARGETS; i++) {
        const Box window = box_intersect(box_of(&people->reading.faces[i]), frame);
        if (min_f(window.width, window.height) >= LEAST_TARGET_SIDE &&
            owner_of(tracking, &people->reading.faces[i]) < 0)
            tracking_add(tracking, window);
    }
    return tracking->count - before;
}

/* From the smallest face up, so that a window with several takes the name of the largest. */
void people_label(Tracking *tracking, const People *people) {
    for (int i = people->model ? people->reading.count - 1 : -1; i >= 0; i--) {
        const RosterEntry *named =
            faces_name_of(people->model, &people->reading, i, people->model->gallery.settings.threshold);
        const int owner = owner_of(tracking, &people->reading.faces[i]);
        if (owner >= 0 && (named || people->in_doubt[owner]))
            g_strlcpy(tracking->likenesses[owner].image, named ? named->id : "", sizeof(Likeness));
    }
}

const char *people_name(const People *people, const Likeness *likeness) {
    const RosterEntry *entry =
        people->model ? roster_find_image(&people->model->roster, likeness->image) : NULL;
    return entry ? entry->subject : NULL;
}
