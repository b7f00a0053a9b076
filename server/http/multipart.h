/* Splits multipart/form-data in place. libmicrohttpd's own parser copies every byte, and misreads the headers
 * that .NET and Java send. */
#pragma once

#include <glib.h>

#include "server/base/bytes.h"
#include "server/base/pool.h"

/* Appends an Upload for each part. */
Status multipart_parse(Pool *pool, const char *content_type, Bytes body, GArray *uploads);
