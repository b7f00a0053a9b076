/* Hands changes to gallery.lua, and reads its answers. */
#include <stdatomic.h>

#include "server/faces/capacity.h"
#include "server/faces/gallery_keys.h"

__asm__(".pushsection .rodata\n"
        "GALLERY_SCRIPT: .incbin \"server/faces/gallery.lua\"\n"
        ".byte 0\n"
        ".popsection");
extern const char GALLERY_SCRIPT[] __attribute__((visibility("hidden")));

static _Atomic uint64_t changes_sent;

uint64_t gallery_changes_sent(void) {
    return changes_sent;
}

typedef struct {
    Request *request;
    const char *model;
    GArray *arguments;
    const FaceSettings *limiting; /* for a change that may find the gallery full */
} Change;

static void add_bytes(Change change, Bytes bytes) {
    g_array_append_val(change.arguments, bytes);
}

static void add_text(Change change, const char *text) {
    add_bytes(change, bytes_of_text(text ? text : ""));
}

static void add_number(Change change, int64_t number) {
    add_text(change, request_printf(change.request, "%" G_GINT64_FORMAT, number));
}

static void add_capacity(Change *change, const FaceSettings *settings) {
    change->limiting = settings;
    add_number(*change, capacity_most_images(change->request->device, settings));
}

static Change begin(Request *request, const char *kind, const char *model, const char *uid) {
    static const char *const suffixes[] = {"", ":faces", ":owners", ":images", ":order", ":subjects"};
    const Change change = {request, model, g_array_new(false, false, sizeof(Bytes))};
    add_text(change, "EVAL");
    add_text(change, GALLERY_SCRIPT);
    add_number(change, LENGTH_OF(suffixes) + 2);
    for (int i = 0; i < LENGTH_OF(suffixes); i++)
        add_text(change, request_printf(request, MODEL_KEY "%s", model, suffixes[i]));
    add_text(change, MODELS_KEY);
    add_text(change, REDIS_PURGED_KEY);
    add_text(change, kind);
    add_text(change, model);
    add_text(change, uid);
    add_number(change, g_get_real_time() / 1000);
    return change;
}

static Status refuse(Change change, const char *outcome) {
    Request *request = change.request;
    if (g_str_equal(outcome, "missing"))
        return gallery_no_model(request, change.model);
    if (g_str_equal(outcome, "newer"))
        return gallery_too_new(request, change.model);
    if (g_str_equal(outcome, "no_subject"))
        return gallery_no_subject(request);
    if (g_str_equal(outcome, "exists"))
        return REFUSE(request, STATUS_CONFLICT, "model_exists",
                      "There is a model \"%s\" already. Delete it first, or choose another name.",
                      change.model);
    if (g_str_equal(outcome, "subject_exists"))
        return REFUSE(request, STATUS_CONFLICT, "subject_exists", "The model has that subject already.");
    if (g_str_equal(outcome, "occupied"))
        return REFUSE(request, STATUS_CONFLICT, "input_fixed",
                      "\"input\" cannot change while the model has images. Make another model.");
    if (g_str_equal(outcome, "full"))
        return capacity_refuse(request->device, change.limiting, &request->problem);
    return REFUSE(request, STATUS_CONFLICT, "write_conflict",
                  "Another request replaced or changed the model at the same moment. Retry.");
}

/* `results` may be NULL. */
static Status commit(Change change, redisReply *const **results) {
    g_autoptr(GArray) arguments = change.arguments;
    Redis *redis;
    const redisReply *reply;
    TRY(redis_borrow(STORE_GALLERIES, &change.request->pool, &redis));
    redis_send_list(redis, (const Bytes *)arguments->data, (int)arguments->len);
    const Status status = redis_flush(redis, &reply);
    changes_sent++; /* even after a failure, which may have come after the change */
    pool_release(&change.request->pool, redis);
    TRY(status);
    if (results)
        *results = reply->element + 1;
    const char *outcome = reply->element[0]->str;
    return g_str_equal(outcome, "ok") ? STATUS_OK : refuse(change, outcome);
}

static const char *new_uid(Request *request) {
    return request_keep(request, g_uuid_string_random());
}

Status gallery_create(Request *request, const char *name, const ModelSettings *settings, ImageList contents) {
    const Change change = begin(request, "create", name, new_uid(request));
    add_text(change, request_keep(request, settings_print(settings)));
    for (const GalleryImage *image = contents.images; image && image < contents.images + contents.count;
         image++) {
        add_text(change, image->subject);
        add_text(change, image->id);
        add_bytes(change, image->file);
    }
    return commit(change, NULL);
}

Status gallery_configure(Request *request, const Gallery *gallery, const ModelSettings *settings) {
    Change change = begin(request, "configure", gallery->name, gallery->uid);
    add_number(change, gallery->configured);
    add_text(change, request_keep(request, settings_print(settings)));
    add_text(change, settings->face.input == gallery->settings.face.input ? gallery->uid : new_uid(request));
    add_capacity(&change, &settings->face);
    return commit(change, NULL);
}

Status gallery_touch(Request *request, const Gallery *gallery) {
    return commit(begin(request, "touch", gallery->name, gallery->uid), NULL);
}

Status gallery_delete(Request *request, const Gallery *gallery) {
    return commit(begin(request, "delete", gallery->name, gallery->uid), NULL);
}

Status gallery_enrol(Request *request, const Gallery *gallery, const char *subject, ImageList list) {
    Change change = begin(request, "enrol", gallery->name, gallery->uid);
    add_text(change, subject);
    add_capacity(&change, &gallery->settings.face);
    for (int i = 0; i < list.count; i++) {
        add_text(change, list.images[i].id);
        add_bytes(change, list.images[i].file);
    }
    redisReply *const *ids;
    TRY(commit(change, &ids));
    for (int i = 0; i < list.count; i++)
        list.images[i].id = ids[i]->str;
    return STATUS_OK;
}

Status gallery_add_subject(Request *request, const Gallery *gallery, const char *subject) {
    const Change change = begin(request, "add_subject", gallery->name, gallery->uid);
    add_text(change, subject);
    return commit(change, NULL);
}

Status gallery_rename_subject(Request *request, const Gallery *gallery, const char *subject,
                              const char *name) {
    const Change change = begin(request, "rename_subject", gallery->name, gallery->uid);
    add_text(change, subject);
    add_text(change, name);
    return commit(change, NULL);
}

static Change begin_erasure(Request *request, const char *kind, const Gallery *gallery,
                            const Erasure *erasure) {
    g_assert(!erasure->subject || erasure->subject[0]); /* the script takes "" for everyone */
    const Change change = begin(request, kind, gallery->name, gallery->uid);
    add_text(change, erasure->subject);
    add_text(change, erasure->keeps_names ? "keep" : "");
    return change;
}

Status gallery_erase_subject(Request *request, const Gallery *gallery, Erasure *erasure) {
    redisReply *const *counts;
    TRY(commit(begin_erasure(request, "erase_subject", gallery, erasure), &counts));
    erasure->images = (int)counts[0]->integer;
    erasure->subjects = (int)counts[1]->integer;
    return STATUS_OK;
}

Status gallery_erase_images(Request *request, const Gallery *gallery, const Erasure *erasure,
                            ImageList list) {
    const Change change = begin_erasure(request, "erase_images", gallery, erasure);
    for (int i = 0; i < list.count; i++)
        add_text(change, list.images[i].id);
    redisReply *const *owners;
    TRY(commit(change, &owners));
    for (int i = 0; i < list.count; i++)
        list.images[i].subject = owners[i]->str;
    return STATUS_OK;
}
