/* A session's stored fields. A real session of the kind that the first byte picks is opened; each further
 * five bytes overwrite a byte of one of its fields, or cut one short; then it is restored and sent a frame.
 */
#include "generated/api.h"
#include "server/http/keys.h"
#include "server/sessions/record.h"
#include "tests/fuzz/harness.h"

enum { SIDE = 96, EDIT_BYTES = 5, SHORT_REACH = 512 };

static const GArray *stored;

/* The linker sends turn_load here. */
Status __wrap_redis_call(Redis *redis, const redisReply **reply, const char *format, ...);
Status __wrap_redis_call(Redis *redis, const redisReply **reply, const char *format, ...) {
    static redisReply answer;
    va_list arguments;
    va_start(arguments, format);
    (void)va_arg(arguments, const char *);
    const char *field = va_arg(arguments, const char *);
    va_end(arguments);
    answer = (redisReply){.type = REDIS_REPLY_NIL};
    for (guint i = 0; i < stored->len; i++) {
        const FieldChange *change = &g_array_index(stored, FieldChange, i);
        if (g_str_equal(change->field + 1, field))
            answer = (redisReply){
                .type = REDIS_REPLY_STRING, .str = (char *)change->value.data, .len = change->value.size};
    }
    *reply = &answer;
    return STATUS_OK;
}

/* Damage can give a session a face model, which it then asks for. */
Status __wrap_resident_get(Request *request, const char *model, const void **snapshot);
Status __wrap_resident_get(Request *request, const char *model, const void **snapshot) {
    return REFUSE(request, STATUS_NOT_FOUND, "no_model", "There are no models.");
}

START_HARNESS

static Bytes noise_file(Request *request) {
    static const char header[] = "P5 96 96 255\n";
    uint8_t *file = request_keep(request, g_malloc(strlen(header) + SIDE * SIDE));
    memcpy(file, header, sizeof header);
    for (uint32_t i = 0, state = 1; i < SIDE * SIDE; i++)
        file[strlen(header) + i] = (uint8_t)((state = state * 1664525 + 1013904223) >> 24);
    return bytes_of(file, strlen(header) + SIDE * SIDE);
}

static Turn begin_turn(const SessionKind *kind, const char *route) {
    Request *request = request_new();
    request->key = keys_find(NULL);
    request->path[0] = (Field){"id", "s"};
    for (request->route = API_ROUTES; !g_str_equal(request->route->name, route);)
        request->route++;
    return (Turn){request,
                  kind,
                  g_malloc0(kind->state_bytes),
                  .file = noise_file(request),
                  .stored_format = kind->format,
                  .key = "",
                  .changes = g_array_new(false, false, sizeof(FieldChange))};
}

static void end_turn(Turn *turn) {
    turn->kind->close(turn->state);
    g_free(turn->state);
    g_array_unref(turn->changes);
    request_free(turn->request);
}

static void damage(Turn *opened, const uint8_t *edit) {
    Bytes *value = &g_array_index(opened->changes, FieldChange, edit[0] % opened->changes->len).value;
    if (value->size == 0)
        return;
    const size_t place =
        (size_t)(edit[1] << 8 | edit[2]) % (edit[3] % 2 ? value->size : MIN(value->size, SHORT_REACH));
    uint8_t *copy = request_keep(opened->request, g_memdup2(value->data, value->size));
    copy[place] = edit[4];
    *value = bytes_of(copy, edit[3] == UINT8_MAX ? place : value->size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const kinds[] = {"flow", "mosaic", "track", "track", "track"};
    static const char *const methods[] = {NULL, NULL, "fused", "camshift", "classic-camshift"};
    const int choice = size > 0 ? data[0] % LENGTH_OF(kinds) : 0;
    Turn opened = begin_turn(session_kind_named(kinds[choice]), "openSession"),
         next = begin_turn(opened.kind, "addFrame");
    opened.request->query = (Field[]){{"box", "20,20,40,40"}, {"method", methods[choice]}};
    opened.request->query_count = methods[choice] ? 2 : 0;
    const Status status = opened.kind->open(&opened);
    g_assert(status == STATUS_OK);
    for (size_t at = 1; at + EDIT_BYTES <= size; at += EDIT_BYTES)
        damage(&opened, data + at);
    stored = opened.changes;
    const Status restored = next.kind->restore(&next);
    g_assert(restored == STATUS_OK || size > EDIT_BYTES);
    next.frame = next.elapsed = 1;
    if (restored == STATUS_OK)
        next.kind->step(&next);
    end_turn(&next);
    end_turn(&opened);
    return 0;
}
