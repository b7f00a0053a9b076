#include "server/http/connections.h"

#include <math.h>
#include <poll.h>
#include <sys/socket.h>

#include "gpu/clock.h"
#include "server/base/config.h"

enum { SLOWEST_BYTES_A_SECOND = 4096, LINGER_SECONDS = 5, LINGER_QUIET_MS = 500 };

struct Connection {
    GList link;
    int socket;
    bool surplus;
    _Atomic double deadline;
};

static GMutex lock;
static GQueue connections;

Connection *connection_opened(int socket) {
    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){.link.data = connection, .socket = socket};
    connection_await(connection);
    g_mutex_lock(&lock);
    connection->surplus = (int)connections.length >= config.max_connections;
    g_queue_push_tail_link(&connections, &connection->link);
    g_mutex_unlock(&lock);
    return connection;
}

void connection_closed(Connection *connection) {
    g_mutex_lock(&lock);
    g_queue_unlink(&connections, &connection->link);
    g_mutex_unlock(&lock);
    g_free(connection);
}

int connection_socket(const Connection *connection) {
    return connection->socket;
}

bool connection_is_surplus(const Connection *connection) {
    return connection->surplus;
}

void connection_await(Connection *connection) {
    connection->deadline = clock_seconds() + (connection->surplus ? 1 : config.timeout);
}

void connection_allow(Connection *connection, size_t bytes) {
    connection->deadline = connection->deadline + (double)bytes / SLOWEST_BYTES_A_SECOND;
}

void connection_hold(Connection *connection) {
    connection->deadline = INFINITY;
}

void connection_linger(Connection *connection) {
    char dropped[1 << 16];
    struct pollfd readable = {connection->socket, POLLIN};
    const double deadline = clock_seconds() + LINGER_SECONDS;
    while (clock_seconds() < deadline && poll(&readable, 1, LINGER_QUIET_MS) > 0 &&
           recv(connection->socket, dropped, sizeof dropped, 0) > 0)
        continue;
}

int connections_open(void) {
    g_mutex_lock(&lock);
    const int count = (int)connections.length;
    g_mutex_unlock(&lock);
    return count;
}

void connections_end_overdue(void) {
    const double now = clock_seconds();
    g_mutex_lock(&lock);
    for (const GList *link = connections.head; link; link = link->next) {
        const Connection *connection = link->data;
        if (connection->deadline < now)
            shutdown(connection->socket, SHUT_RDWR);
    }
    g_mutex_unlock(&lock);
}
