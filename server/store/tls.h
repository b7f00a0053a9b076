/* TLS to Redis. Its certificate must name the host, and come from --redis-ca or an authority of the system's.
 */
#pragma once

#include <hiredis/hiredis.h>

#include "gpu/status.h"

typedef struct ssl_ctx_st RedisTls;

/* Fails in a build whose hiredis has no TLS. */
Status redis_tls_prepare(RedisTls **tls, Problem *problem);

/* Secures a new connection. `host` is a name or an address. */
Status redis_tls_start(RedisTls *tls, redisContext *context, const char *host, Problem *problem);
