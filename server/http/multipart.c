#include "server/http/multipart.h"

#include "server/base/limits.h"
#include "server/http/uploads.h"

enum { MOST_BOUNDARY_BYTES = 200, MOST_HEADER_BYTES = 8192 };

#define FAIL_MULTIPART(pool, reason) \
    FAIL((pool)->problem, STATUS_INVALID, "bad_multipart", "The multipart body is not valid: %s.", reason)

/* Takes a token or a quoted string, and leaves `text` at the next semicolon or the end. */
static char *take_value(const char **text) {
    const char *next = *text + strspn(*text, " \t");
    GString *value = g_string_new(NULL);
    const bool quoted = *next == '"';
    for (next += quoted; *next && *next != (quoted ? '"' : ';'); next++) {
        next += quoted && next[0] == '\\' && (next[1] == '"' || next[1] == '\\');
        g_string_append_c(value, *next);
    }
    *text = next + strcspn(next, ";");
    char *result = g_string_free(value, false);
    return quoted ? result : g_strchomp(result);
}

/* The value of `; name=value` in a header, or NULL. */
static const char *header_parameter(Pool *pool, const char *header, const char *name) {
    for (header += strcspn(header, ";"); *header;) {
        header += strspn(header, "; \t");
        const size_t length = strcspn(header, "=; \t");
        const bool wanted = length == strlen(name) && g_ascii_strncasecmp(header, name, length) == 0;
        header += strcspn(header, "=;");
        header += *header == '=';
        char *value = take_value(&header);
        if (wanted)
            return pool_defer(pool, g_free, value);
        g_free(value);
    }
    return NULL;
}

/* Returns what precedes `marker`, and leaves `text` just after it. NULL data if there is none. */
static Bytes take_until(Bytes *text, Bytes marker) {
    const uint8_t *found = memmem(text->data, text->size, marker.data, marker.size);
    if (!found)
        return (Bytes){0};
    const Bytes before = bytes_of(text->data, (size_t)(found - text->data));
    *text = bytes_after(*text, before.size + marker.size);
    return before;
}

/* `part` begins with the rest of its boundary's line. */
static Status read_part(Pool *pool, Bytes part, Upload *upload) {
    static const char disposition[] = "Content-Disposition:";
    const Bytes headers = take_until(&part, BYTES_LITERAL("\r\n\r\n"));
    if (!headers.data || headers.size > MOST_HEADER_BYTES)
        return FAIL_MULTIPART(pool, "a part's headers do not end with an empty line within 8 KB");
    g_autofree char *text = g_strndup((const char *)headers.data, headers.size);
    char *line = strcasestr(text, disposition);
    *upload = (Upload){.bytes = part};
    if (line) {
        line[strcspn(line, "\r")] = '\0';
        upload->name = header_parameter(pool, line, "name");
        upload->filename = header_parameter(pool, line, "filename");
    }
    if (!upload->name)
        upload->name = "";
    return STATUS_OK;
}

Status multipart_parse(Pool *pool, const char *content_type, Bytes body, GArray *uploads) {
    const char *boundary = header_parameter(pool, content_type, "boundary");
    if (!boundary || !boundary[0] || strlen(boundary) > MOST_BOUNDARY_BYTES)
        return FAIL_MULTIPART(pool, "Content-Type names no boundary. Let the HTTP library set that header");
    g_autofree char *line = g_strconcat("\r\n--", boundary, NULL);
    const Bytes delimiter = bytes_of_text(line);
    if (!take_until(&body, bytes_after(delimiter, 2)).data)
        return FAIL_MULTIPART(pool, "it does not hold the boundary that Content-Type names");
    while (!bytes_start_with(body, BYTES_LITERAL("--"))) {
        if (uploads->len == MOST_PARTS)
            return FAIL(pool->problem, STATUS_TOO_LARGE, "too_many_parts", "A request may hold %d parts.",
                        MOST_PARTS);
        const Bytes part = take_until(&body, delimiter);
        if (!part.data)
            return FAIL_MULTIPART(pool,
                                  "it ends before its closing boundary, or its lines do not end in CR LF");
        Upload upload;
        TRY(read_part(pool, part, &upload));
        g_array_append_val(uploads, upload);
    }
    return STATUS_OK;
}
