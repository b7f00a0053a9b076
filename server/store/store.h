/* The two Redis stores: the operator's own, or processes that the server runs in its data folder. */
#pragma once

#include "server/store/address.h"
#include "server/store/redis.h"

/* These three belong to the main thread, whose death is what stops an embedded Redis if the server is killed.
 */
Status store_start(Problem *problem);
void store_tick(void);
void store_stop(void);

/* Fails unless both stores answer. */
Status store_check(Pool *pool);

const RedisAddress *store_address(Store store);
void redis_close_idle(Store store);
