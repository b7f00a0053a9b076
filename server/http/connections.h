/* Open connections, and the time by which each must have made progress. libmicrohttpd's own time-out restarts
 * with every byte, so a client that trickles would hold its connection for ever. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Connection Connection;

Connection *connection_opened(int socket);
void connection_closed(Connection *connection);
int connection_socket(const Connection *connection);

/* Whether it arrived when --max-connections were open already. */
bool connection_is_surplus(const Connection *connection);

/* The client now has --timeout seconds. */
void connection_await(Connection *connection);

/* The client has more time, for moving this many bytes at the slowest rate allowed. */
void connection_allow(Connection *connection, size_t bytes);

/* The server is working, so no time-out applies. */
void connection_hold(Connection *connection);

/* Reads and drops what the client is still sending, for a short while. Closing at once would reset the
 * connection, and the client would never see the refusal that it has been sent. */
void connection_linger(Connection *connection);

int connections_open(void);
void connections_end_overdue(void);
