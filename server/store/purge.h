/* Gets deleted data out of an embedded Redis's append-only files, by having them rewritten. */
#pragma once

#include "server/store/redis.h"

/* Call once a second. */
void purge_step(Store store);
