/* Reading JSON that a client wrote. */
#include <glib.h>

#include "server/base/json.h"
#include "server/base/limits.h"

#define UTF8_MARK BYTES_LITERAL("\xEF\xBB\xBF")

static bool is_utf16(Bytes text) {
    return bytes_start_with(text, BYTES_LITERAL("\xFF\xFE")) ||
           bytes_start_with(text, BYTES_LITERAL("\xFE\xFF"));
}

static Bytes skip_space(Bytes text) {
    while (text.size > 0 && g_ascii_isspace(text.data[0]))
        text = bytes_after(text, 1);
    return text;
}

static Bytes skip_mark(Bytes text) {
    return bytes_start_with(text, UTF8_MARK) ? bytes_after(text, UTF8_MARK.size) : text;
}

bool json_looks_like_object(Bytes text) {
    return is_utf16(text) || bytes_start_with(skip_space(skip_mark(text)), BYTES_LITERAL("{"));
}

/* Bounds the tree before cJSON builds it, which takes 30 times the memory of the text. */
static Status check_shape(Bytes text, Problem *problem) {
    int depth = 0, values = 0;
    bool quoted = false;
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t letter = text.data[i];
        if (letter == '\\' && bytes_start_with(bytes_after(text, ++i), BYTES_LITERAL("u0000")))
            return FAIL(problem, STATUS_INVALID, "bad_json", "The JSON holds \\u0000, which no field takes.");
        quoted ^= letter == '"';
        if (quoted)
            continue;
        depth += (letter == '{' || letter == '[') - (letter == '}' || letter == ']');
        values += letter == ',';
        if (depth > MOST_JSON_DEPTH || values >= MOST_JSON_VALUES)
            return FAIL(problem, STATUS_TOO_LARGE, "json_too_large",
                        "JSON may nest %d levels deep and hold %d values.", MOST_JSON_DEPTH,
                        MOST_JSON_VALUES);
    }
    return STATUS_OK;
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Sorts rather than hashes, so that no choice of keys makes it slow. */
static Status check_keys(const cJSON *node, Problem *problem) {
    if (!node->child)
        return STATUS_OK;
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (const cJSON *child = node->child; child; child = child->next) {
        TRY(check_keys(child, problem));
        if (child->string)
            g_ptr_array_add(keys, child->string);
    }
    g_ptr_array_sort(keys, compare_keys);
    for (guint i = 1; i < keys->len; i++)
        if (g_str_equal(keys->pdata[i - 1], keys->pdata[i]))
            return FAIL(problem, STATUS_INVALID, "bad_json", "The JSON has the key \"%.100s\" twice.",
                        (const char *)keys->pdata[i]);
    return STATUS_OK;
}

static Status parse_utf8(Bytes text, cJSON **json, Problem *problem) {
    const char *start = (const char *)text.data, *end = start;
    if (!g_utf8_validate_len(start, text.size, &end))
        return FAIL(problem, STATUS_INVALID, "bad_json",
                    "The JSON is not UTF-8 at byte %td. Save it as UTF-8.", end - start);
    TRY(check_shape(text, problem));
    cJSON *parsed = cJSON_ParseWithLengthOpts(start, text.size, &end, false);
    const Status status = parsed && skip_space(bytes_after(text, (size_t)(end - start))).size == 0
                              ? check_keys(parsed, problem)
                              : FAIL(problem, STATUS_INVALID, "bad_json",
                                     "The body is not valid JSON at byte %td.", end - start);
    if (status == STATUS_OK)
        *json = parsed;
    else
        cJSON_Delete(parsed);
    return status;
}

Status json_parse(Bytes text, cJSON **json, Problem *problem) {
    if (text.size == 0)
        return FAIL(problem, STATUS_INVALID, "bad_json", "The body is empty. Send a JSON object.");
    if (!is_utf16(text))
        return parse_utf8(skip_mark(text), json, problem);
    gsize size = 0;
    g_autofree char *utf8 =
        g_convert((const char *)text.data, (gssize)text.size, "UTF-8", "UTF-16", NULL, &size, NULL);
    if (!utf8)
        return FAIL(problem, STATUS_INVALID, "bad_json", "The JSON is not valid UTF-16. Save it as UTF-8.");
    return parse_utf8(bytes_of(utf8, size), json, problem);
}
