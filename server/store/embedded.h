/* A private redis-server in a folder of its own under the data folder, reached by a unix socket. */
#pragma once

#include "server/store/redis.h"

typedef struct Embedded Embedded;

/* Locks the data folder and starts the process, which may not answer yet. */
Status embedded_start(Store store, Embedded **result, Problem *problem);
const char *embedded_url(const Embedded *embedded);

/* Fails if the process has ended. */
Status embedded_check(Embedded *embedded, Problem *problem);

/* Starts it again if it has. */
void embedded_supervise(Embedded *embedded);

/* Waits until it has written everything and ended. */
void embedded_stop(Embedded *embedded);
