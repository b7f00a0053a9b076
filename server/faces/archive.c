#include "server/faces/archive.h"

#include <sodium.h>

#include "models/faces/subspace.h"
#include "server/faces/portrait_file.h"
#include "server/http/router.h"

#define MAGIC BYTES_LITERAL("sightd model\n")
enum { FORMAT = 1, NUMBER_BYTES = 4, HASH_BYTES = 16, MOST_SETTINGS_BYTES = 4096 };

/* With no `out`, it only counts. */
typedef struct {
    uint8_t *out;
    size_t size;
} Writer;

static void put(Writer *writer, Bytes bytes) {
    if (writer->out && bytes.size > 0)
        memcpy(writer->out + writer->size, bytes.data, bytes.size);
    writer->size += bytes.size;
}

static void put_number(Writer *writer, size_t number) {
    put(writer, bytes_of(&(uint32_t){GUINT32_TO_LE(number)}, NUMBER_BYTES));
}

static void put_field(Writer *writer, Bytes field) {
    put_number(writer, field.size);
    put(writer, field);
}

static void put_archive(Writer *writer, const Archive *archive) {
    g_autofree char *settings = settings_print(&archive->settings);
    put(writer, MAGIC);
    put_number(writer, FORMAT);
    put_field(writer, bytes_of_text(settings));
    for (int i = 0; i < archive->contents.count; i++) {
        const GalleryImage *image = &archive->contents.images[i];
        put_field(writer, bytes_of_text(image->subject));
        put_field(writer, bytes_of_text(image->id ? image->id : ""));
        put_field(writer, image->file);
    }
}

Status archive_write(Pool *pool, const Archive *archive, Bytes *file) {
    Writer counter = {0}, writer = {0};
    put_archive(&counter, archive);
    TRY(POOL_ALLOC(pool, writer.out, counter.size + HASH_BYTES));
    put_archive(&writer, archive);
    crypto_generichash(writer.out + writer.size, HASH_BYTES, writer.out, writer.size, NULL, 0);
    *file = bytes_of(writer.out, writer.size + HASH_BYTES);
    return STATUS_OK;
}

#define FAIL_ARCHIVE(pool, fault) \
    FAIL((pool)->problem, STATUS_INVALID, "bad_archive", "The file is not a whole exported model: %s.", fault)

static bool take_number(Bytes *rest, uint32_t *number) {
    if (rest->size < NUMBER_BYTES)
        return false;
    memcpy(number, rest->data, NUMBER_BYTES);
    *number = GUINT32_FROM_LE(*number);
    *rest = bytes_after(*rest, NUMBER_BYTES);
    return true;
}

static bool take_field(Bytes *rest, Bytes *field) {
    uint32_t size;
    if (!take_number(rest, &size) || size > rest->size)
        return false;
    *field = bytes_of(rest->data, size);
    *rest = bytes_after(*rest, size);
    return true;
}

static Status take_format(Pool *pool, Bytes *rest) {
    uint32_t format;
    const bool has_magic = bytes_start_with(*rest, MAGIC);
    *rest = bytes_after(*rest, MAGIC.size);
    if (!has_magic || !take_number(rest, &format) || format == 0)
        return FAIL_ARCHIVE(pool, "it does not begin like one");
    if (format > FORMAT)
        return FAIL(pool->problem, STATUS_INVALID, "newer_format",
                    "A newer release of sightd exported this model (format %u). Upgrade this server.",
                    format);
    return STATUS_OK;
}

typedef struct {
    Pool *pool;
    Bytes rest;
    FaceInput input;
    GStringChunk *text;
    GHashTable *ids;
} Reader;

/* NULL if the field cannot be a name or an id. */
static const char *text_of(const Reader *reader, Bytes field) {
    if (field.size > MOST_SUBJECT_BYTES || memchr(field.data, 0, field.size))
        return NULL;
    return g_string_chunk_insert_len(reader->text, (const char *)field.data, (gssize)field.size);
}

static Status check_portrait(const Reader *reader, Bytes file) {
    Pool scratch = {reader->pool->problem};
    const Status status = portrait_file_read(&scratch, reader->input, file, &(Picture){0});
    pool_clear(&scratch);
    return status == STATUS_INVALID
               ? FAIL_ARCHIVE(reader->pool, "an image is not a portrait for its settings")
               : status;
}

static Status take_image(Reader *reader, GalleryImage *image) {
    Bytes subject, id;
    if (!take_field(&reader->rest, &subject) || !take_field(&reader->rest, &id) ||
        !take_field(&reader->rest, &image->file))
        return FAIL_ARCHIVE(reader->pool, "it ends within an image");
    image->subject = text_of(reader, subject);
    if (!image->subject || !router_is_subject(image->subject))
        return FAIL_ARCHIVE(reader->pool, "a subject's name is not valid");
    image->id = id.size > 0 ? text_of(reader, id) : NULL;
    if (id.size == 0 && image->file.size == 0)
        return STATUS_OK;
    if (!image->id || !g_uuid_string_is_valid(image->id) || !g_hash_table_add(reader->ids, (void *)image->id))
        return FAIL_ARCHIVE(reader->pool, "an image's id is not a UUID of its own");
    return check_portrait(reader, image->file);
}

static void free_text(void *text) {
    g_string_chunk_free(text);
}

static Status take_images(Reader *reader, int most, ImageList *list) {
    g_autoptr(GArray) images = g_array_new(false, false, sizeof(GalleryImage));
    for (int names = 0; reader->rest.size > 0;) {
        GalleryImage image;
        TRY(take_image(reader, &image));
        names += !image.id;
        if (names > most || (int)g_hash_table_size(reader->ids) > most)
            return subspace_refuse_size(reader->pool->problem);
        g_array_append_val(images, image);
    }
    list->count = (int)images->len;
    list->images = pool_defer(reader->pool, g_free, g_array_steal(images, NULL));
    return STATUS_OK;
}

Status archive_read_unsealed(Pool *pool, Bytes body, Archive *archive) {
    Bytes settings;
    TRY(take_format(pool, &body));
    if (!take_field(&body, &settings) || settings.size > MOST_SETTINGS_BYTES)
        return FAIL_ARCHIVE(pool, "it has no settings");
    TRY(settings_parse(settings, &archive->settings, pool->problem));
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    Reader reader = {pool, body, archive->settings.face.input,
                     pool_defer(pool, free_text, g_string_chunk_new(MOST_SETTINGS_BYTES)), ids};
    return take_images(&reader, subspace_most_images(&archive->settings.face), &archive->contents);
}

Status archive_read(Pool *pool, Bytes file, Archive *archive) {
    TRY(take_format(pool, &(Bytes){file.data, file.size})); /* which leaves room for a hash */
    const Bytes body = bytes_of(file.data, file.size - HASH_BYTES);
    uint8_t hash[HASH_BYTES];
    crypto_generichash(hash, sizeof hash, body.data, body.size, NULL, 0);
    if (!bytes_equal(bytes_after(file, body.size), bytes_of(hash, sizeof hash)))
        return FAIL_ARCHIVE(pool, "it is cut short or damaged");
    return archive_read_unsealed(pool, body, archive);
}
