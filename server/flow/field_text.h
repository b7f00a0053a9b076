/* A field as JSON. It may have millions of numbers, so they are copied from a table straight into the reply.
 */
#pragma once

#include "server/base/json.h"
#include "server/base/pool.h"

enum { FLOW_DECIMALS = 2 };

/* The object `fields`, which is not empty, with the arrays "u" and "v" made from `count` pairs. */
Status flow_field_text(Pool *pool, const cJSON *fields, const float *pairs, size_t count, Bytes *text);
