/* Where a Redis is, and how to get in:
 *
 *     redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]       rediss:// for TLS
 *     unix://[[USER]:PASSWORD@]/PATH[?db=DATABASE]
 *     redis+sentinel://[[USER]:PASSWORD@]HOST[:PORT][,HOST[:PORT]...]/MASTER[/DATABASE][?sentinel_password=...]
 */
#pragma once

#include <hiredis/hiredis.h>

#include "gpu/status.h"

typedef struct RedisAddress RedisAddress;

/* No message quotes the URL, which may hold a password. */
Status address_parse(const char *url, RedisAddress **result, Problem *problem);

/* Connects, signs in and selects the database. A refused password or certificate gives the code
 * "store_refused". */
Status address_connect(const RedisAddress *address, redisContext **context, Problem *problem);
