#include "server/compreface/compreface.h"

#include "server/base/feature.h"
#include "server/http/keys.h"
#include "server/http/query.h"
#include "server/http/reply.h"
#include "server/http/uploads.h"

Status compreface_model(Request *request, const char **name) {
    *name = key_only_model(request->key);
    if (*name)
        return STATUS_OK;
    return REFUSE(
        request, STATUS_NOT_FOUND, "no_model",
        "This API needs a key that is limited to one model: a line \"KEY models=NAME\" in the server's "
        "--api-key-file.");
}

Status compreface_gallery(Request *request, Gallery *gallery) {
    const char *name;
    TRY(compreface_model(request, &name));
    return gallery_read(request, name, gallery);
}

FaceOptions compreface_options(const Request *request) {
    FaceOptions options = faces_usual_options();
    if (query_integer(request, "limit") > 0)
        options.limit = (int)MIN(query_integer(request, "limit"), DETECT_MOST_FACES);
    options.top = (int)CLAMP(query_integer(request, "prediction_count"), 1, FACE_MOST_CANDIDATES);
    if (query_given(request, "det_prob_threshold"))
        options.detect.least_score =
            max_f((float)query_number(request, "det_prob_threshold"), DETECT_LEAST_SCORE);
    options.whole = query_given(request, "detect_faces") && !query_boolean(request, "detect_faces");
    return options;
}

Status compreface_part(Request *request, const char *name, Bytes *part) {
    TRY(uploads_read(request));
    *part = (Bytes){0};
    for (int i = 0; i < request->upload_count && !part->data; i++)
        if (g_str_equal(request->uploads[i].name, name))
            *part = request->uploads[i].bytes;
    return STATUS_OK;
}

Status compreface_file(Request *request, const char *name, Bytes *file) {
    TRY(compreface_part(request, name, file));
    return file->data ? STATUS_OK
                      : REFUSE(request, STATUS_INVALID, "wrong_parts",
                               "Send an image as the multipart part or JSON key \"%s\".", name);
}

void compreface_describe_image(GalleryImage image, cJSON *object) {
    json_add_text(object, "image_id", image.id);
    json_add_text(object, "subject", image.subject);
}

typedef struct {
    const char *ours;
    int status, code;
    const char *message; /* where clients may match on CompreFace's own words */
} Translation;

static Translation translate(const Request *request) {
    static const Translation known[] = {
        {"no_face", 400, 28, "No face is found in the given image"},
        {"several_faces", 400, 31, "More than one face in the image"},
        {"bad_key", 404, 10},
        {"no_model", 404, 10},
        {"no_subject", 404, 42},
        {"subject_exists", 400, 43},
    };
    const Problem *problem = &request->problem;
    if (problem->status == STATUS_UNAUTHORIZED && !request_header(request, "x-api-key") &&
        !request_header(request, "Authorization"))
        return (Translation){NULL, 400, 20, "Missing header: x-api-key"};
    for (int i = 0; i < LENGTH_OF(known); i++)
        if (g_str_equal(known[i].ours, problem->code))
            return known[i];
    return (Translation){NULL, reply_status_of(problem->status), 0};
}

static void reword_problem(Request *request) {
    if (!request->route || !g_str_has_prefix(request->route->path, "/api/v1/"))
        return;
    const Translation translation = translate(request);
    cJSON *reply = reply_object(request);
    json_add_text(reply, "message", translation.message ? translation.message : request->problem.detail);
    json_add_integer(reply, "code", translation.code);
    reply_json(request, translation.status, reply);
}

FEATURE(compreface, .reword_problem = reword_problem);
