/* The listening socket and libmicrohttpd. Each connection has a thread, so a route is straight-line code. */
#pragma once

#include "gpu/status.h"

/* Takes the address, so that a clash shows before anything else has started. */
Status transport_bind(Problem *problem);

Status transport_start(Problem *problem);
const char *transport_url(void);

/* Accepts no more connections, lets requests in progress finish, and closes the rest. */
void transport_stop(void);
