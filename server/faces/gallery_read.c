#include "server/faces/gallery_keys.h"

Status gallery_no_model(Request *request, const char *name) {
    return REFUSE(request, STATUS_NOT_FOUND, "no_model",
                  "There is no model \"%s\". PUT /v1/models/%s makes it.", name, name);
}

Status gallery_too_new(Request *request, const char *name) {
    return REFUSE(request, STATUS_CONFLICT, "newer_format",
                  "A newer release of sightd stored the model \"%s\". Upgrade this server.", name);
}

Status gallery_no_subject(Request *request) {
    return REFUSE(request, STATUS_NOT_FOUND, "no_subject", "The model has no such subject.");
}

Status gallery_no_image(Request *request) {
    return REFUSE(request, STATUS_NOT_FOUND, "no_such_image", "There is no such image.");
}

/* Sends the last of the queued commands, and gives the connection back, since a long job may follow. */
static Status finish(Request *request, Redis *redis, const redisReply **reply) {
    const Status status = redis_flush(redis, reply);
    pool_release(&request->pool, redis);
    return status;
}

enum { HEAD_FIELDS, HEAD_SUBJECTS, HEAD_IMAGES, HEAD_ADDED };

static Status parse_head(Request *request, const char *name, const redisReply *replies, Gallery *gallery) {
    enum { FORMAT, UID, SETTINGS, REVISION, CONFIGURED, RESHAPED, CREATED, UPDATED };
    redisReply *const *fields = replies->element[HEAD_FIELDS]->element;
    if (!fields[FORMAT]->str)
        return gallery_no_model(request, name);
    if (redis_integer(fields[FORMAT]) > GALLERY_FORMAT)
        return gallery_too_new(request, name);
    *gallery = (Gallery){.revision = redis_integer(fields[REVISION]),
                         .configured = redis_integer(fields[CONFIGURED]),
                         .reshaped = redis_integer(fields[RESHAPED]),
                         .created = redis_integer(fields[CREATED]),
                         .updated = redis_integer(fields[UPDATED]),
                         .subjects = (int)replies->element[HEAD_SUBJECTS]->integer,
                         .images = (int)replies->element[HEAD_IMAGES]->integer};
    if (!fields[UID]->str || !fields[SETTINGS]->str ||
        settings_parse(redis_bytes(fields[SETTINGS]), &gallery->settings, &request->problem) != STATUS_OK)
        return REFUSE(request, STATUS_CONFLICT, "damaged_model",
                      "The record of the model \"%s\" in Redis is damaged. Restore it from a backup.", name);
    g_strlcpy(gallery->name, name, sizeof gallery->name);
    g_strlcpy(gallery->uid, fields[UID]->str, sizeof gallery->uid);
    return STATUS_OK;
}

static ImageList parse_members(Request *request, const redisReply *members) {
    ImageList list = {request_keep(request, g_new(GalleryImage, members->elements))};
    for (size_t i = 0; i < members->elements; i++) {
        const redisReply *member = members->element[i];
        const size_t subject_bytes = strlen(member->str) + 1;
        if (subject_bytes < member->len)
            list.images[list.count++] = (GalleryImage){member->str, member->str + subject_bytes};
    }
    return list;
}

Status gallery_read_since(Request *request, const char *name, int64_t since, Gallery *gallery,
                          ImageList *added) {
    Redis *redis;
    const redisReply *replies;
    TRY(redis_borrow(STORE_GALLERIES, &request->pool, &redis));
    /* A script rather than MULTI, in which a full Redis refuses even reads. */
    redis_send(
        redis, "EVAL %s 4 " MODEL_KEY " " MODEL_KEY ":subjects " MODEL_KEY ":images " MODEL_KEY ":order %s",
        "local head = redis.call('HMGET', KEYS[1], 'format', 'uid', 'settings', 'revision', "
        "    'configured', 'reshaped', 'created', 'updated') "
        "if head[1] ~= '" G_STRINGIFY(
            GALLERY_FORMAT) "' then return {head, 0, 0, {}} end "
                            "return {head, redis.call('ZCARD', KEYS[2]), redis.call('ZCARD', KEYS[3]), "
                            "    redis.call('ZRANGEBYSCORE', KEYS[4], ARGV[1], '+inf')}",
        name, name, name, name, request_printf(request, "(%" G_GINT64_FORMAT, since));
    TRY(finish(request, redis, &replies));
    TRY(parse_head(request, name, replies, gallery));
    *added = parse_members(request, replies->element[HEAD_ADDED]);
    return STATUS_OK;
}

Status gallery_read(Request *request, const char *name, Gallery *gallery) {
    return gallery_read_since(request, name, INT64_MAX, gallery, &(ImageList){0});
}

Status gallery_is_current(Request *request, const Gallery *gallery, bool *current) {
    enum { FORMAT, UID, REVISION };
    Redis *redis;
    const redisReply *reply;
    TRY(redis_borrow(STORE_GALLERIES, &request->pool, &redis));
    redis_send(redis, "HMGET " MODEL_KEY " format uid revision", gallery->name);
    TRY(finish(request, redis, &reply));
    redisReply *const *fields = reply->element;
    *current = redis_integer(fields[FORMAT]) == GALLERY_FORMAT &&
               g_strcmp0(fields[UID]->str, gallery->uid) == 0 &&
               redis_integer(fields[REVISION]) == gallery->revision;
    return STATUS_OK;
}

static Status read_by_id(Request *request, const char *key, ImageList list, const redisReply **values) {
    Bytes *arguments = request_keep(request, g_new(Bytes, list.count + 2));
    arguments[0] = BYTES_LITERAL("HMGET");
    arguments[1] = bytes_of_text(key);
    for (int i = 0; i < list.count; i++)
        arguments[i + 2] = bytes_of_text(list.images[i].id);
    Redis *redis;
    TRY(redis_borrow(STORE_GALLERIES, &request->pool, &redis));
    redis_send_list(redis, arguments, list.count + 2);
    return finish(request, redis, values);
}

Status gallery_read_files(Request *request, const char *name, ImageList list) {
    const redisReply *values;
    if (list.count > 0)
        TRY(read_by_id(request, request_printf(request, MODEL_KEY ":faces", name), list, &values));
    for (int i = 0; i < list.count; i++)
        list.images[i].file = redis_bytes(values->element[i]);
    return STATUS_OK;
}

Status gallery_read_owners(Request *request, const char *name, ImageList list) {
    const redisReply *values;
    if (list.count > 0)
        TRY(read_by_id(request, request_printf(request, MODEL_KEY ":owners", name), list, &values));
    for (int i = 0; i < list.count; i++)
        list.images[i].subject = values->element[i]->str;
    return STATUS_OK;
}

static Status list_names(Request *request, const char *key, const char *after, int most,
                         const char ***names) {
    Redis *redis;
    const redisReply *members;
    TRY(redis_borrow(STORE_GALLERIES, &request->pool, &redis));
    redis_send(redis, "ZRANGEBYLEX %s (%s + LIMIT 0 %d", key, after ? after : "", most);
    TRY(finish(request, redis, &members));
    *names = request_keep(request, g_new0(const char *, members->elements + 1));
    for (size_t i = 0; i < members->elements; i++)
        (*names)[i] = members->element[i]->str;
    return STATUS_OK;
}

Status gallery_list_models(Request *request, const char *after, int most, const char ***names) {
    return list_names(request, MODELS_KEY, after, most, names);
}

Status gallery_list_subjects(Request *request, const char *name, const char *after, int most,
                             const char ***subjects) {
    return list_names(request, request_printf(request, MODEL_KEY ":subjects", name), after, most, subjects);
}

/* A subject's members lie between "SUBJECT\0" and "SUBJECT\1". The zero is passed as the bytes "", 1. */
#define SUBJECT_RANGE "(%s%b%s (%s\1"

Status gallery_list_images(Request *request, const char *name, ImagePage page, ImageList *list) {
    Redis *redis;
    const redisReply *members;
    TRY(redis_borrow(STORE_GALLERIES, &request->pool, &redis));
    if (page.subject)
        redis_send(redis, "ZRANGEBYLEX " MODEL_KEY ":images " SUBJECT_RANGE " LIMIT %lld %d", name,
                   page.subject, "", (size_t)1, page.after_id ? page.after_id : "", page.subject,
                   (long long)page.offset, page.most);
    else
        redis_send(redis, "ZRANGE " MODEL_KEY ":order %lld %lld", name, (long long)page.offset,
                   (long long)page.offset + page.most - 1);
    TRY(finish(request, redis, &members));
    *list = parse_members(request, members);
    return STATUS_OK;
}

Status gallery_count_images(Request *request, const char *name, const char *const *subjects, int count,
                            int *images) {
    Redis *redis;
    TRY(redis_borrow(STORE_GALLERIES, &request->pool, &redis));
    for (int i = 0; i < count; i++) {
        redis_send(redis, "ZSCORE " MODEL_KEY ":subjects %s", name, subjects[i]);
        redis_send(redis, "ZLEXCOUNT " MODEL_KEY ":images " SUBJECT_RANGE, name, subjects[i], "", (size_t)1,
                   "", subjects[i]);
    }
    for (int i = 0; i < count; i++) {
        const redisReply *listed, *members;
        TRY(redis_receive(redis, &listed));
        TRY(redis_receive(redis, &members));
        images[i] = listed->type == REDIS_REPLY_NIL ? -1 : (int)members->integer;
    }
    return STATUS_OK;
}
