/* Recognition, detection and verification. */
#include <microhttpd.h>

#include "generated/api.h"
#include "server/compreface/compreface.h"
#include "server/faces/portrait_file.h"
#include "server/faces/wire.h"
#include "server/http/query.h"
#include "server/http/reply.h"
#include "server/http/work.h"

static Status read_picture(Request *request, const char *name, Picture *picture) {
    Bytes file;
    TRY(compreface_file(request, name, &file));
    return work_decode(request, file, PIXELS_NATIVE, picture);
}

/* CompreFace answers an image without a face with an error, not an empty list. */
static Status require_faces(Request *request, const FaceReading *reading) {
    return reading->count > 0 ? STATUS_OK : faces_require_one(reading, &request->problem);
}

static cJSON *add_face(const Request *request, cJSON *parent, const char *key, const Face *face) {
    cJSON *object = json_add_object(parent, key), *box = json_add_object(object, "box");
    json_add_fixed(box, "probability", face->score, 5);
    json_add_integer(box, "x_min", lroundf(face->x));
    json_add_integer(box, "y_min", lroundf(face->y));
    json_add_integer(box, "x_max", lroundf(face->x + face->width));
    json_add_integer(box, "y_max", lroundf(face->y + face->height));
    const char *plugins = query_text(request, "face_plugins");
    const bool was_detected = face->landmarks[0].x != face->landmarks[1].x;
    if (plugins && strstr(plugins, "landmarks") && was_detected)
        wire_add_landmarks(object, face, 0);
    return object;
}

Status route_compreface_detect(Request *request) {
    Picture picture;
    FaceReading reading;
    TRY(read_picture(request, "file", &picture));
    TRY(faces_detect(request, &picture, compreface_options(request), &reading));
    TRY(require_faces(request, &reading));
    cJSON *reply = reply_object(request), *list = json_add_array(reply, "result");
    for (int i = 0; i < reading.count; i++)
        add_face(request, list, NULL, &reading.faces[i]);
    return reply_json(request, MHD_HTTP_OK, reply);
}

static int candidates_to_show(const Request *request, const Snapshot *model, const FaceReading *reading,
                              int face) {
    if (!wire_may_see_gallery(request))
        return faces_name_of(model, reading, face, model->gallery.settings.threshold) != NULL;
    return reading->queries ? MIN(reading->queries[face].top, model->roster.subjects) : 0;
}

Status route_compreface_recognize(Request *request) {
    const char *name;
    const Snapshot *model;
    Picture picture;
    FaceReading reading;
    TRY(compreface_model(request, &name));
    TRY(resident_get(request, name, &model));
    TRY(read_picture(request, "file", &picture));
    TRY(faces_identify(request, model, &picture, compreface_options(request), &reading));
    TRY(require_faces(request, &reading));
    cJSON *reply = reply_object(request), *list = json_add_array(reply, "result");
    for (int i = 0; i < reading.count; i++) {
        cJSON *subjects = json_add_array(add_face(request, list, NULL, &reading.faces[i]), "subjects");
        for (int rank = 0; rank < candidates_to_show(request, model, &reading, i); rank++) {
            const FaceCandidate *candidate = &reading.queries[i].candidates[rank];
            cJSON *entry = json_add_object(subjects, NULL);
            json_add_text(entry, "subject", roster_subject(&model->roster, candidate->subject));
            wire_add_similarity(entry, candidate->similarity);
        }
    }
    return reply_json(request, MHD_HTTP_OK, reply);
}

static Status compare(Request *request, FaceInput input, const Picture pictures[2], FaceReading readings[2]) {
    TRY(faces_compare(request, input, pictures, compreface_options(request), readings));
    TRY(require_faces(request, &readings[0]));
    return require_faces(request, &readings[1]);
}

static void add_matches(const Request *request, const FaceReading *reading, cJSON *list) {
    for (int i = 0; i < reading->count; i++)
        wire_add_similarity(add_face(request, list, NULL, &reading->faces[i]), reading->similarities[i]);
}

Status route_compreface_verify_face(Request *request) {
    Gallery gallery;
    GalleryImage image = {.id = request_path(request, "image")};
    Picture pictures[2];
    FaceReading readings[2];
    TRY(compreface_gallery(request, &gallery));
    TRY(gallery_read_files(request, gallery.name, (ImageList){&image, 1}));
    if (!image.file.data)
        return gallery_no_image(request);
    TRY(portrait_file_read(&request->pool, gallery.settings.face.input, image.file, &pictures[0]));
    TRY(read_picture(request, "file", &pictures[1]));
    TRY(compare(request, gallery.settings.face.input, pictures, readings));
    cJSON *reply = reply_object(request);
    add_matches(request, &readings[1], json_add_array(reply, "result"));
    return reply_json(request, MHD_HTTP_OK, reply);
}

Status route_compreface_verify(Request *request) {
    Picture pictures[2];
    FaceReading readings[2];
    TRY(read_picture(request, "source_image", &pictures[0]));
    TRY(read_picture(request, "target_image", &pictures[1]));
    TRY(compare(request, FACE_PHOTO, pictures, readings));
    cJSON *reply = reply_object(request), *result = json_add_object(json_add_array(reply, "result"), NULL);
    add_face(request, result, "source_image_face", readings[0].faces);
    add_matches(request, &readings[1], json_add_array(result, "face_matches"));
    return reply_json(request, MHD_HTTP_OK, reply);
}
