/* One request and its reply, as libmicrohttpd delivers them: headers, pieces of the body, then the end. */
#pragma once

#include <microhttpd.h>

enum MHD_Result exchange_advance(void *unused, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *piece,
                                 size_t *piece_bytes, void **state);

void exchange_complete(void *unused, struct MHD_Connection *connection, void **state,
                       enum MHD_RequestTerminationCode reason);

/* Exchanges between their headers and the last byte of their reply. */
int exchanges_open(void);

/* Those among them whose route is running, and counts towards --max-requests. */
int exchanges_working(void);
