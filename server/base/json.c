/* Building JSON. */
#include "server/base/json.h"

#include <glib.h>
#include <math.h>
#include <stdio.h>

void json_init(void) {
    cJSON_InitHooks(&(cJSON_Hooks){g_malloc, g_free});
}

cJSON *json_add(cJSON *parent, const char *key, cJSON *child) {
    if (key)
        cJSON_AddItemToObjectCS(parent, key, child);
    else
        cJSON_AddItemToArray(parent, child);
    return child;
}

cJSON *json_add_object(cJSON *parent, const char *key) {
    return json_add(parent, key, cJSON_CreateObject());
}

cJSON *json_add_array(cJSON *parent, const char *key) {
    return json_add(parent, key, cJSON_CreateArray());
}

void json_add_bool(cJSON *parent, const char *key, bool value) {
    json_add(parent, key, cJSON_CreateBool(value));
}

void json_add_text(cJSON *parent, const char *key, const char *text) {
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    json_add(parent, key, valid ? cJSON_CreateString(valid) : cJSON_CreateNull());
}

/* Writes scaled / 10^decimals. */
static char *write_scaled(char *out, int64_t scaled, int decimals) {
    uint64_t rest = scaled < 0 ? -(uint64_t)scaled : (uint64_t)scaled;
    for (; decimals > 0 && rest % 10 == 0; decimals--)
        rest /= 10;
    char digits[JSON_NUMBER_BYTES];
    int count = 0;
    for (; rest > 0 || count <= decimals; rest /= 10)
        digits[count++] = (char)('0' + rest % 10);
    if (scaled < 0)
        *out++ = '-';
    while (count > 0) {
        if (count == decimals)
            *out++ = '.';
        *out++ = digits[--count];
    }
    return out;
}

char *json_write_fixed(char *out, double value, int decimals) {
    static const double scales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    static const double largest_whole = 9e18;
    const double scaled = value * scales[decimals];
    if (fabs(scaled) < largest_whole)
        return write_scaled(out, llrint(scaled), decimals);
    return out + snprintf(out, JSON_NUMBER_BYTES, isfinite(value) ? "%.17g" : "null", value);
}

void json_add_fixed(cJSON *parent, const char *key, double value, int decimals) {
    char text[JSON_NUMBER_BYTES];
    *json_write_fixed(text, value, decimals) = '\0';
    json_add(parent, key, cJSON_CreateRaw(text));
}

void json_add_integer(cJSON *parent, const char *key, int64_t value) {
    char text[JSON_NUMBER_BYTES];
    *write_scaled(text, value, 0) = '\0';
    json_add(parent, key, cJSON_CreateRaw(text));
}

void json_add_significant(cJSON *parent, const char *key, double value, int digits) {
    char text[JSON_NUMBER_BYTES];
    g_snprintf(text, sizeof text, "%.*g", digits, value + 0.0); /* the sum has no negative zero */
    json_add(parent, key, cJSON_CreateRaw(isfinite(value) ? text : "null"));
}

void json_add_box(cJSON *parent, const char *key, double x, double y, double width, double height) {
    cJSON *box = json_add_object(parent, key);
    json_add_fixed(box, "x", x, 2);
    json_add_fixed(box, "y", y, 2);
    json_add_fixed(box, "width", width, 2);
    json_add_fixed(box, "height", height, 2);
}

void json_add_time(cJSON *parent, const char *key, int64_t milliseconds) {
    g_autoptr(GDateTime) second = g_date_time_new_from_unix_utc(milliseconds / 1000);
    g_autoptr(GDateTime) moment = second ? g_date_time_add(second, milliseconds % 1000 * 1000) : NULL;
    g_autofree char *text = moment ? g_date_time_format_iso8601(moment) : NULL;
    json_add_text(parent, key, text);
}
