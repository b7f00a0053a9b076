/* Building and reading JSON. cJSON allocates through GLib, so building a node never fails. In the json_add_*
 * functions `parent` is an object, or an array when `key` is NULL; keys are literals. */
#pragma once

#include <cjson/cJSON.h>

#include "gpu/status.h"
#include "server/base/bytes.h"

void json_init(void);

cJSON *json_add(cJSON *parent, const char *key, cJSON *child);
cJSON *json_add_object(cJSON *parent, const char *key);
cJSON *json_add_array(cJSON *parent, const char *key);
void json_add_bool(cJSON *parent, const char *key, bool value);
void json_add_integer(cJSON *parent, const char *key, int64_t value);

/* NULL becomes null, and bytes that are not UTF-8 become U+FFFD. */
void json_add_text(cJSON *parent, const char *key, const char *text);

/* Rounds to `decimals` places, ten times as fast as cJSON prints. A value that is not finite becomes null. */
void json_add_fixed(cJSON *parent, const char *key, double value, int decimals);

/* The same to `digits` (at most 17) significant digits, for numbers of any magnitude. */
void json_add_significant(cJSON *parent, const char *key, double value, int digits);

/* {x, y, width, height}, to two places. */
void json_add_box(cJSON *parent, const char *key, double x, double y, double width, double height);

/* Milliseconds since 1970, as RFC 3339 text. */
void json_add_time(cJSON *parent, const char *key, int64_t milliseconds);

/* Writes what json_add_fixed would, without a terminator, and returns the end. `decimals` is at most 9. */
enum { JSON_NUMBER_BYTES = 32 };
char *json_write_fixed(char *out, double value, int decimals);

/* Whether the text opens an object, after any byte-order mark and white space. */
bool json_looks_like_object(Bytes text);

/* Parses UTF-8, or UTF-16 with a byte-order mark. Refuses what cJSON lets through: invalid UTF-8, \u0000,
 * repeated keys, trailing text, and nesting or length past the limits. The caller deletes the result. */
Status json_parse(Bytes text, cJSON **json, Problem *problem);
