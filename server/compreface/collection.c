/* A collection's subjects and examples. */
#include <microhttpd.h>

#include "generated/api.h"
#include "server/compreface/compreface.h"
#include "server/faces/enrol.h"
#include "server/faces/wire.h"
#include "server/http/query.h"
#include "server/http/reply.h"
#include "server/http/router.h"

static Status reply_subject(Request *request, int status, const char *subject) {
    cJSON *reply = reply_object(request);
    json_add_text(reply, "subject", subject);
    return reply_json(request, status, reply);
}

static Status reply_deleted(Request *request, int count) {
    cJSON *reply = reply_object(request);
    json_add_integer(reply, "deleted", count);
    return reply_json(request, MHD_HTTP_OK, reply);
}

static Status reply_example(Request *request, int status, GalleryImage image) {
    cJSON *reply = reply_object(request);
    compreface_describe_image(image, reply);
    return reply_json(request, status, reply);
}

static Status subject_in_body(Request *request, const char **subject) {
    const cJSON *body;
    TRY(request_json(request, &body));
    *subject = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(body, "subject"));
    return router_check_subject(request, *subject ? *subject : "");
}

/* NULL if the query has none. An empty one is refused, since taking it for "everyone" could erase them all.
 */
static Status subject_in_query(Request *request, const char **subject) {
    *subject = query_text(request, "subject");
    return *subject ? router_check_subject(request, *subject) : STATUS_OK;
}

Status route_compreface_add_subject(Request *request) {
    Gallery gallery;
    const char *subject;
    TRY(compreface_gallery(request, &gallery));
    TRY(subject_in_body(request, &subject));
    TRY(gallery_add_subject(request, &gallery, subject));
    return reply_subject(request, MHD_HTTP_CREATED, subject);
}

Status route_compreface_list_subjects(Request *request) {
    Gallery gallery;
    const char **subjects;
    TRY(compreface_gallery(request, &gallery));
    TRY(gallery_list_subjects(request, gallery.name, NULL, INT_MAX, &subjects));
    cJSON *reply = reply_object(request), *list = json_add_array(reply, "subjects");
    for (; *subjects; subjects++)
        json_add_text(list, NULL, *subjects);
    return reply_json(request, MHD_HTTP_OK, reply);
}

Status route_compreface_list_subjects_with_slash(Request *request) {
    return route_compreface_list_subjects(request);
}

Status route_compreface_rename_subject(Request *request) {
    Gallery gallery;
    const char *name;
    TRY(compreface_gallery(request, &gallery));
    TRY(subject_in_body(request, &name));
    TRY(gallery_rename_subject(request, &gallery, request_path(request, "subject"), name));
    cJSON *reply = reply_object(request);
    json_add_bool(reply, "updated", true);
    return reply_json(request, MHD_HTTP_OK, reply);
}

Status route_compreface_delete_subject(Request *request) {
    Gallery gallery;
    Erasure erasure = {request_path(request, "subject")};
    TRY(compreface_gallery(request, &gallery));
    TRY(gallery_erase_subject(request, &gallery, &erasure));
    return reply_subject(request, MHD_HTTP_OK, erasure.subject);
}

Status route_compreface_delete_subjects(Request *request) {
    Gallery gallery;
    Erasure erasure = {0};
    TRY(compreface_gallery(request, &gallery));
    TRY(gallery_erase_subject(request, &gallery, &erasure));
    return reply_deleted(request, erasure.subjects);
}

/* CompreFace also takes the subject as a field of the form. */
static Status subject_to_enrol(Request *request, const char **subject) {
    Bytes field;
    TRY(compreface_part(request, "subject", &field));
    *subject = query_text(request, "subject");
    if (!*subject && field.data && !json_looks_like_object(request->body) &&
        !memchr(field.data, 0, field.size))
        *subject = request_keep(request, g_strndup((const char *)field.data, field.size));
    return router_check_subject(request, *subject ? *subject : "");
}

Status route_compreface_add_face(Request *request) {
    Gallery gallery;
    const char *subject;
    Upload upload = {0};
    Enrolment result;
    TRY(compreface_gallery(request, &gallery));
    TRY(subject_to_enrol(request, &subject));
    TRY(compreface_file(request, "file", &upload.bytes));
    TRY(enrol_uploads(request, &gallery, subject, compreface_options(request), &upload, 1, &result));
    if (!result.id)
        return (request->problem = result.problem).status;
    return reply_example(request, MHD_HTTP_CREATED, (GalleryImage){subject, result.id});
}

Status route_compreface_list_faces(Request *request) {
    const int64_t number = query_integer(request, "page"), size = query_integer(request, "size");
    ImagePage page = {.offset = number * size, .most = (int)size};
    Gallery gallery;
    ImageList images;
    TRY(compreface_gallery(request, &gallery));
    TRY(subject_in_query(request, &page.subject));
    int total = gallery.images;
    if (page.subject)
        TRY(gallery_count_images(request, gallery.name, &page.subject, 1, &total));
    total = MAX(total, 0);
    TRY(gallery_list_images(request, gallery.name, page, &images));
    cJSON *reply = reply_object(request), *list = json_add_array(reply, "faces");
    for (int i = 0; i < images.count; i++)
        compreface_describe_image(images.images[i], json_add_object(list, NULL));
    json_add_integer(reply, "page_number", number);
    json_add_integer(reply, "page_size", size);
    json_add_integer(reply, "total_pages", divide_up(total, page.most));
    json_add_integer(reply, "total_elements", total);
    return reply_json(request, MHD_HTTP_OK, reply);
}

Status route_compreface_delete_faces(Request *request) {
    Gallery gallery;
    Erasure erasure = {.keeps_names = true};
    TRY(compreface_gallery(request, &gallery));
    TRY(subject_in_query(request, &erasure.subject));
    const Status status = gallery_erase_subject(request, &gallery, &erasure);
    return status == STATUS_OK || status == STATUS_NOT_FOUND ? reply_deleted(request, erasure.images)
                                                             : status;
}

Status route_compreface_delete_face(Request *request) {
    Gallery gallery;
    GalleryImage image = {.id = request_path(request, "image")};
    TRY(compreface_gallery(request, &gallery));
    TRY(gallery_erase_images(request, &gallery, &(Erasure){.keeps_names = true}, (ImageList){&image, 1}));
    return image.subject ? reply_example(request, MHD_HTTP_OK, image) : gallery_no_image(request);
}

static Status ids_in_body(Request *request, ImageList *list) {
    cJSON *body;
    TRY(json_parse(request->body, &body, &request->problem));
    request_keep_json(request, body);
    *list = (ImageList){request_keep(request, g_new(GalleryImage, cJSON_GetArraySize(body)))};
    const cJSON *item = body->child;
    for (; item && cJSON_IsString(item); item = item->next)
        list->images[list->count++].id = item->valuestring;
    if (cJSON_IsArray(body) && !item)
        return STATUS_OK;
    return REFUSE(request, STATUS_INVALID, "bad_json", "The body must be a JSON array of image ids.");
}

Status route_compreface_delete_listed_faces(Request *request) {
    Gallery gallery;
    ImageList list;
    TRY(compreface_gallery(request, &gallery));
    TRY(ids_in_body(request, &list));
    TRY(gallery_erase_images(request, &gallery, &(Erasure){.keeps_names = true}, list));
    cJSON *reply = request_keep_json(request, cJSON_CreateArray());
    for (int i = 0; i < list.count; i++)
        if (list.images[i].subject)
            compreface_describe_image(list.images[i], json_add_object(reply, NULL));
    return reply_json(request, MHD_HTTP_OK, reply);
}

Status route_compreface_get_face(Request *request) {
    Gallery gallery;
    TRY(compreface_gallery(request, &gallery));
    return wire_reply_portrait(request, &gallery, request_path(request, "image"));
}
