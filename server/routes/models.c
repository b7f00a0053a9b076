/* Making, reading, training and deleting models. */
#include <microhttpd.h>

#include "generated/api.h"
#include "server/faces/detector.h"
#include "server/faces/wire.h"
#include "server/http/keys.h"
#include "server/http/query.h"
#include "server/http/reply.h"

enum { MOST_TRIES = 8 };

static Status create_model(Request *request, const char *name, const cJSON *body) {
    ModelSettings settings;
    TRY(settings_create(body, &settings, &request->problem));
    detector_record(&settings);
    TRY(gallery_create(request, name, &settings, (ImageList){0}));
    return wire_reply_model(request, MHD_HTTP_CREATED, name);
}

static Status change_model(Request *request, const Gallery *gallery, const cJSON *body) {
    ModelSettings settings = gallery->settings;
    TRY(settings_change(body, &settings, &request->problem));
    detector_record(&settings);
    const bool trains_alike = settings_train_alike(&settings.face, &gallery->settings.face);
    if (!trains_alike || settings.threshold != gallery->settings.threshold ||
        !g_str_equal(settings.detector, gallery->settings.detector))
        TRY(gallery_configure(request, gallery, &settings));
    /* The change is stored either way. If training fails, the next use tries again and gives the reason. */
    if (!trains_alike && resident_peek(request, gallery->name) &&
        resident_train(request, gallery->name, &(const Snapshot *){NULL}) != STATUS_OK)
        resident_forget(gallery->name);
    return wire_reply_model(request, MHD_HTTP_OK, gallery->name);
}

static Status put_once(Request *request, const cJSON *body) {
    const char *name = request_path(request, "model");
    Gallery gallery;
    const Status status = gallery_read(request, name, &gallery);
    if (status == STATUS_NOT_FOUND)
        return create_model(request, name, body);
    return status == STATUS_OK ? change_model(request, &gallery, body) : status;
}

static bool lost_a_race(const Problem *problem) {
    return g_strv_contains((const char *const[]){"write_conflict", "model_exists", "no_model", NULL},
                           problem->code);
}

Status route_put_model(Request *request) {
    const cJSON *body;
    TRY(request_json(request, &body));
    for (int tries = 1;; tries++) {
        const Status status = put_once(request, body);
        if (status == STATUS_OK || !lost_a_race(&request->problem) || tries == MOST_TRIES)
            return status;
    }
}

Status route_get_model(Request *request) {
    return wire_reply_model(request, MHD_HTTP_OK, request_path(request, "model"));
}

Status route_delete_model(Request *request) {
    Gallery gallery;
    TRY(wire_read_model(request, &gallery));
    TRY(gallery_delete(request, &gallery));
    resident_forget(gallery.name);
    return reply_empty(request);
}

/* Up to `most` names that the key may see, so that not even `next` gives another away. */
static Status list_allowed(Request *request, int most, const char **allowed) {
    const char *after = query_text(request, "after"), **names;
    for (int count = 0; count < most;) {
        TRY(gallery_list_models(request, after, most, &names));
        if (!names[0])
            break;
        for (; *names && count < most; after = *names++)
            if (key_allows_model(request->key, *names))
                allowed[count++] = *names;
    }
    return STATUS_OK;
}

Status route_list_models(Request *request) {
    const int size = wire_page_size(request);
    const char **names = request_keep(request, g_new0(const char *, size + 2));
    TRY(list_allowed(request, size + 1, names));
    cJSON *reply = reply_object(request), *list = json_add_array(reply, "models");
    for (int i = 0; i < size && names[i]; i++) {
        Gallery gallery;
        const Status status = gallery_read(request, names[i], &gallery);
        if (status == STATUS_OK)
            wire_describe_model(request, &gallery, json_add_object(list, NULL));
        else if (status != STATUS_NOT_FOUND && status != STATUS_CONFLICT)
            return status;
    }
    wire_add_next(request, reply, names);
    return reply_json(request, MHD_HTTP_OK, reply);
}

Status route_train_model(Request *request) {
    Gallery gallery;
    const Snapshot *trained;
    TRY(wire_read_model(request, &gallery));
    TRY(wire_require_images(request, gallery.images));
    TRY(gallery_touch(request, &gallery));
    TRY(resident_train(request, gallery.name, &trained));
    TRY(wire_require_images(request, trained->roster.count));
    cJSON *reply = reply_object(request);
    json_add_integer(reply, "version", trained->version);
    json_add_integer(reply, "subjects", trained->roster.subjects);
    json_add_integer(reply, "images", trained->roster.count);
    json_add_integer(reply, "components", trained->index.subspace->components);
    return reply_json(request, MHD_HTTP_OK, reply);
}
