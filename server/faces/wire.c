#include "server/faces/wire.h"

#include <microhttpd.h>

#include "server/faces/portrait_file.h"
#include "server/http/keys.h"
#include "server/http/query.h"
#include "server/http/reply.h"

FaceOptions wire_options(const Request *request) {
    FaceOptions options = faces_usual_options();
    if (query_given(request, "top"))
        options.top = (int)query_integer(request, "top");
    if (query_given(request, "faces"))
        options.limit = (int)query_integer(request, "faces");
    if (query_given(request, "min_score"))
        options.detect.least_score = (float)query_number(request, "min_score");
    if (query_given(request, "max_side"))
        options.detect.longest_side = (int)query_integer(request, "max_side");
    return options;
}

bool wire_may_see_gallery(const Request *request) {
    return key_has_scope(request->key, SCOPE_READ);
}

void wire_add_landmarks(cJSON *object, const Face *face, int decimals) {
    cJSON *landmarks = json_add_array(object, "landmarks");
    for (int i = 0; i < FACE_LANDMARKS; i++) {
        cJSON *point = json_add_array(landmarks, NULL);
        json_add_fixed(point, NULL, face->landmarks[i].x, decimals);
        json_add_fixed(point, NULL, face->landmarks[i].y, decimals);
    }
}

cJSON *wire_add_face(cJSON *parent, const char *key, const Face *face, FaceInput input) {
    cJSON *object = json_add_object(parent, key);
    json_add_box(object, "box", face->x, face->y, face->width, face->height);
    if (input == FACE_PHOTO) {
        json_add_fixed(object, "score", face->score, 4);
        wire_add_landmarks(object, face, 2);
    }
    return object;
}

/* Rounded down, so that a face below a threshold is never shown at it. */
void wire_add_similarity(cJSON *object, float similarity) {
    json_add_fixed(object, "similarity", floor(similarity * 1e5) / 1e5, 5);
}

Status wire_read_model(Request *request, Gallery *gallery) {
    return gallery_read(request, request_path(request, "model"), gallery);
}

void wire_describe_model(Request *request, const Gallery *gallery, cJSON *object) {
    json_add_text(object, "name", gallery->name);
    settings_describe(&gallery->settings, json_add_object(object, "settings"));
    json_add_integer(object, "subjects", gallery->subjects);
    json_add_integer(object, "images", gallery->images);
    json_add_integer(object, "revision", gallery->revision);
    const Snapshot *serving = resident_peek(request, gallery->name);
    if (serving && serving->index.subspace && g_str_equal(serving->gallery.uid, gallery->uid)) {
        json_add_integer(object, "version", serving->version);
        json_add_integer(object, "components", serving->index.subspace->components);
        json_add_integer(object, "device_bytes", (int64_t)face_index_bytes(&serving->index));
    }
    json_add_time(object, "created", gallery->created);
    json_add_time(object, "updated", gallery->updated);
}

Status wire_reply_model(Request *request, int status, const char *name) {
    Gallery gallery;
    TRY(gallery_read(request, name, &gallery));
    cJSON *reply = reply_object(request);
    wire_describe_model(request, &gallery, reply);
    return reply_json(request, status, reply);
}

int wire_page_size(const Request *request) {
    return (int)query_integer(request, "limit");
}

void wire_add_next(const Request *request, cJSON *reply, const char *const *names) {
    const int size = wire_page_size(request);
    json_add_text(reply, "next", (int)g_strv_length((char **)names) > size ? names[size - 1] : NULL);
}

Status wire_require_images(Request *request, int images) {
    return images > 0 ? STATUS_OK
                      : REFUSE(request, STATUS_CONFLICT, "empty_model",
                               "The model has no images. Enrol some first.");
}

Status wire_reply_portrait(Request *request, const Gallery *gallery, const char *id) {
    GalleryImage image = {.id = id};
    Picture picture;
    TRY(gallery_read_files(request, gallery->name, (ImageList){&image, 1}));
    if (!image.file.data)
        return gallery_no_image(request);
    reply_header(request, "Cache-Control", "no-store");
    if (bytes_start_with(image.file, BYTES_LITERAL("\xFF\xD8")))
        return reply_bytes(request, MHD_HTTP_OK, "image/jpeg", image.file);
    TRY(portrait_file_read(&request->pool, gallery->settings.face.input, image.file, &picture));
    return reply_image(request, picture.image, false, "png");
}
