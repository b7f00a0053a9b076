/* A model's subjects and their images. */
#include <microhttpd.h>

#include "generated/api.h"
#include "server/faces/enrol.h"
#include "server/faces/wire.h"
#include "server/http/query.h"
#include "server/http/reply.h"

static void describe_enrolment(const Upload *upload, const Enrolment *result, cJSON *entry) {
    json_add_text(entry, "id", result->id);
    if (upload->filename)
        json_add_text(entry, "filename", upload->filename);
    if (result->id)
        return;
    cJSON *error = json_add_object(entry, "error");
    json_add_integer(error, "status", reply_status_of(result->problem.status));
    json_add_text(error, "code", result->problem.code);
    json_add_text(error, "detail", result->problem.detail);
}

Status route_enrol_images(Request *request) {
    Gallery gallery;
    TRY(wire_read_model(request, &gallery));
    TRY(uploads_read(request));
    const int count = request->upload_count;
    g_autofree Enrolment *results = g_new(Enrolment, count);
    TRY(enrol_uploads(request, &gallery, request_path(request, "subject"), wire_options(request),
                      request->uploads, count, results));
    bool any_stored = false;
    for (int i = 0; i < count; i++)
        any_stored |= results[i].id != NULL;
    cJSON *reply = any_stored ? reply_object(request) : request_problem_fields(request);
    cJSON *list = json_add_array(reply, "images");
    for (int i = 0; i < count; i++)
        describe_enrolment(&request->uploads[i], &results[i], json_add_object(list, NULL));
    return any_stored ? reply_json(request, MHD_HTTP_CREATED, reply)
                      : (request->problem = results[0].problem).status;
}

Status route_list_subjects(Request *request) {
    Gallery gallery;
    const char **subjects;
    TRY(wire_read_model(request, &gallery));
    TRY(gallery_list_subjects(request, gallery.name, query_text(request, "after"),
                              wire_page_size(request) + 1, &subjects));
    const int count = MIN((int)g_strv_length((char **)subjects), wire_page_size(request));
    g_autofree int *images = g_new(int, count);
    TRY(gallery_count_images(request, gallery.name, subjects, count, images));
    cJSON *reply = reply_object(request), *list = json_add_array(reply, "subjects");
    for (int i = 0; i < count; i++) {
        cJSON *entry = json_add_object(list, NULL);
        json_add_text(entry, "subject", subjects[i]);
        json_add_integer(entry, "images", MAX(images[i], 0));
    }
    wire_add_next(request, reply, subjects);
    return reply_json(request, MHD_HTTP_OK, reply);
}

Status route_get_subject(Request *request) {
    const char *subject = request_path(request, "subject");
    const int size = wire_page_size(request);
    Gallery gallery;
    ImageList page;
    int total;
    TRY(wire_read_model(request, &gallery));
    TRY(gallery_count_images(request, gallery.name, &subject, 1, &total));
    if (total < 0)
        return gallery_no_subject(request);
    TRY(gallery_list_images(request, gallery.name,
                            (ImagePage){subject, query_text(request, "after"), 0, size + 1}, &page));
    cJSON *reply = reply_object(request);
    json_add_text(reply, "subject", subject);
    cJSON *list = json_add_array(reply, "images");
    for (int i = 0; i < MIN(page.count, size); i++)
        json_add_text(json_add_object(list, NULL), "id", page.images[i].id);
    json_add_text(reply, "next", page.count > size ? page.images[size - 1].id : NULL);
    return reply_json(request, MHD_HTTP_OK, reply);
}

Status route_list_images(Request *request) {
    return route_get_subject(request);
}

Status route_delete_subject(Request *request) {
    Gallery gallery;
    TRY(wire_read_model(request, &gallery));
    TRY(gallery_erase_subject(request, &gallery, &(Erasure){request_path(request, "subject")}));
    return reply_empty(request);
}

Status route_get_image(Request *request) {
    Gallery gallery;
    GalleryImage image = {.id = request_path(request, "image")};
    TRY(wire_read_model(request, &gallery));
    TRY(gallery_read_owners(request, gallery.name, (ImageList){&image, 1}));
    if (g_strcmp0(image.subject, request_path(request, "subject")) != 0)
        return gallery_no_image(request);
    return wire_reply_portrait(request, &gallery, image.id);
}

Status route_delete_image(Request *request) {
    Gallery gallery;
    GalleryImage image = {.id = request_path(request, "image")};
    TRY(wire_read_model(request, &gallery));
    TRY(gallery_erase_images(request, &gallery, &(Erasure){request_path(request, "subject")},
                             (ImageList){&image, 1}));
    return image.subject ? reply_empty(request) : gallery_no_image(request);
}
