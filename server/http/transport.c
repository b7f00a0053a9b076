#include "server/http/transport.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "gpu/clock.h"
#include "server/base/config.h"
#include "server/http/connections.h"
#include "server/http/exchange.h"
#include "server/http/keys.h"

enum {
    SPARE_CONNECTIONS = 256, /* past the limit, for refusals and health checks */
    CONNECTION_BYTES = 128 << 10,
    STACK_BYTES = 2 << 20, /* a connection's thread runs batches, and so kernels */
    DRAIN_SECONDS = 25,
    BACKLOG = 4096,
};

static int listener = -1;
static char *url, *certificate, *private_key;
static struct MHD_Daemon *server;

static bool is_loopback(const struct sockaddr *address) {
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

static Status listen_at(const struct addrinfo *address, Problem *problem) {
    if (!is_loopback(address->ai_addr) && !keys_required())
        return FAIL(problem, STATUS_INVALID, "key_required",
                    "--host %s would let other machines in. Give --api-key-file too.", config.host);
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener, address->ai_addr, address->ai_addrlen) != 0 || listen(listener, BACKLOG) != 0 ||
        getsockname(listener, (struct sockaddr *)&bound, &size) != 0)
        return FAIL(problem, STATUS_UNAVAILABLE, "cannot_listen",
                    "Cannot listen on %s port %d: %s. Try another --port.", config.host, config.port,
                    g_strerror(errno));
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    url = g_uri_join(G_URI_FLAGS_NONE, certificate ? "https" : "http", NULL, host,
                     (int)g_ascii_strtoll(port, NULL, 10), "", NULL, NULL);
    return STATUS_OK;
}

Status transport_bind(Problem *problem) {
    g_autoptr(GError) error = NULL;
    if (config.tls_certificate && !(g_file_get_contents(config.tls_certificate, &certificate, NULL, &error) &&
                                    g_file_get_contents(config.tls_key, &private_key, NULL, &error)))
        return FAIL(problem, STATUS_INVALID, "bad_certificate", "%s.", error->message);
    char port[NI_MAXSERV];
    snprintf(port, sizeof port, "%d", config.port);
    struct addrinfo *addresses;
    const int result =
        getaddrinfo(config.host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (result != 0)
        return FAIL(problem, STATUS_INVALID, "bad_option", "--host %s: %s.", config.host,
                    gai_strerror(result));
    const Status status = listen_at(addresses, problem);
    freeaddrinfo(addresses);
    return status;
}

static void on_connection(void *unused, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode event) {
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *state = connection_opened(
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    else
        connection_closed(*state);
}

/* The router splits the path before it decodes it, so that a subject may hold a slash. */
static size_t leave_escaped(void *unused, struct MHD_Connection *connection, char *text) {
    return strlen(text);
}

static void allow_many_files(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

Status transport_start(Problem *problem) {
    allow_many_files();
    const struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener},
        {MHD_OPTION_CONNECTION_LIMIT, config.max_connections + SPARE_CONNECTIONS},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES},
        {MHD_OPTION_THREAD_STACK_SIZE, STACK_BYTES},
        {MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)exchange_complete},
        {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)leave_escaped},
        {certificate ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, private_key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END}};
    const unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                           (certificate ? MHD_USE_TLS : 0);
    server = MHD_start_daemon(flags, 0, NULL, NULL, exchange_advance, NULL, MHD_OPTION_ARRAY, options,
                              MHD_OPTION_END);
    if (server)
        return STATUS_OK;
    return FAIL(problem, STATUS_UNAVAILABLE, "cannot_listen", "The HTTP server did not start%s.",
                certificate ? ". Check that --tls-certificate and --tls-key are a matching pair in PEM form"
                            : "");
}

const char *transport_url(void) {
    return url;
}

void transport_stop(void) {
    if (!server)
        return;
    MHD_quiesce_daemon(server);
    shutdown(listener, SHUT_RDWR);
    for (const double deadline = clock_seconds() + DRAIN_SECONDS;
         exchanges_open() > 0 && clock_seconds() < deadline;)
        g_usleep(G_USEC_PER_SEC / 200);
    MHD_stop_daemon(server);
    close(listener);
}
