#include "server/http/exchange.h"

#include <stdatomic.h>

#include "gpu/clock.h"
#include "server/base/config.h"
#include "server/base/lifecycle.h"
#include "server/base/limits.h"
#include "server/base/metrics.h"
#include "server/http/connections.h"
#include "server/http/reply.h"
#include "server/http/report.h"
#include "server/http/router.h"

/* A body's buffer starts no larger than this and grows as bytes arrive, so a declared length reserves little.
 * A refused body up to this size is read and dropped, which keeps the connection usable. */
enum { SMALL_BODY = 4 * MEGABYTE, FIRST_CHUNKED_CAPACITY = MEGABYTE / 4, GROWTH = 4 };

/* Clients that ignore Retry-After would otherwise take the processors from those who are being served, the
 * more so the more they send. In microseconds. */
enum { LEAST_BUSY_PAUSE = 400000, MOST_BUSY_PAUSE = 1000000, BYTES_A_MICROSECOND = 4 };

typedef struct {
    Request *request;
    Connection *connection;
    double start;
    size_t declared, received, capacity;
    uint8_t *buffer;
    bool refused, body_unread;
} Exchange;

static atomic_int open_exchanges, working;

int exchanges_open(void) {
    return open_exchanges;
}

int exchanges_working(void) {
    return working;
}

static enum MHD_Result add_query_field(void *context, enum MHD_ValueKind kind, const char *name,
                                       const char *value) {
    Request *request = context;
    if (name[0] || value)
        request->query[request->query_count++] = (Field){name, value ? value : ""};
    return MHD_YES;
}

static Exchange *open_exchange(struct MHD_Connection *connection, const char *method, const char *path) {
    Request *request = request_new();
    Exchange *exchange = request_keep(request, g_new(Exchange, 1));
    *exchange = (Exchange){
        request, MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context,
        clock_seconds()};
    request->connection = connection;
    request->socket = connection_socket(exchange->connection);
    request->method = method;
    request->raw_path = path;
    report_assign_id(request);
    const int fields = MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, NULL, NULL);
    request->query = request_keep(request, g_new(Field, fields + 1));
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_query_field, request);
    const char *length = request_header(request, "Content-Length");
    exchange->declared = length ? g_ascii_strtoull(length, NULL, 10) : 0;
    open_exchanges++;
    return exchange;
}

static Status check_body_size(Request *request, size_t bytes) {
    if (bytes <= (size_t)config.max_body_mb * MEGABYTE)
        return STATUS_OK;
    return REFUSE(request, STATUS_TOO_LARGE, "body_too_large", "A body may have %d MB (--max-body-mb).",
                  config.max_body_mb);
}

/* Health checks and metrics are answered under any load. */
static bool is_exempt(const Request *request) {
    return !request->route || !strstr(request->route->path, "/v1/");
}

static Status check_load(const Exchange *exchange, int others_working) {
    Request *request = exchange->request;
    if (is_exempt(request))
        return STATUS_OK;
    if (connection_is_surplus(exchange->connection))
        return REFUSE(request, STATUS_BUSY, "too_many_connections",
                      "The server has its %d connections open (--max-connections). Retry shortly.",
                      config.max_connections);
    if (others_working >= config.max_requests)
        return REFUSE(request, STATUS_BUSY, "queue_full",
                      "The server has its %d requests in progress (--max-requests). Retry shortly.",
                      config.max_requests);
    return STATUS_OK;
}

static Status admit(const Exchange *exchange) {
    Request *request = exchange->request;
    TRY(router_prepare(request));
    TRY(check_body_size(request, exchange->declared));
    const char *coding = request_header(request, "Content-Encoding");
    if (coding && g_ascii_strcasecmp(coding, "identity") != 0)
        return REFUSE(request, STATUS_UNSUPPORTED, "unsupported_encoding",
                      "Send the body without Content-Encoding.");
    return check_load(exchange, working);
}

static Status store_piece(Exchange *exchange, Bytes piece) {
    Request *request = exchange->request;
    const size_t kept = request->body.size, needed = kept + piece.size;
    TRY(check_body_size(request, needed));
    if (needed > exchange->capacity) {
        const size_t grown = exchange->declared ? MIN(exchange->declared, MAX(SMALL_BODY, GROWTH * kept))
                                                : MAX(FIRST_CHUNKED_CAPACITY, 2 * kept);
        uint8_t *buffer;
        TRY(POOL_ALLOC(&request->pool, buffer, MAX(needed, grown)));
        memcpy(buffer, request->body.data, kept);
        pool_release(&request->pool, exchange->buffer);
        exchange->buffer = buffer;
        exchange->capacity = MAX(needed, grown);
    }
    memcpy(exchange->buffer + kept, piece.data, piece.size);
    request->body = bytes_of(exchange->buffer, needed);
    return STATUS_OK;
}

/* Others may be waiting for its memory, while the rest of its body is dropped or its reply is held back. */
static void refuse_if_failed(Exchange *exchange, Status status) {
    exchange->refused = status != STATUS_OK;
    if (!exchange->refused)
        return;
    exchange->request->body = bytes_of("", 0);
    pool_release_counted(&exchange->request->pool);
}

/* No reply can be sent in the middle of a body, so a refused one is dropped as it comes, up to a point. */
static bool receive(Exchange *exchange, Bytes piece) {
    exchange->received += piece.size;
    if (!exchange->refused && (!exchange->request->route || exchange->request->route->scope == SCOPE_OPEN))
        return exchange->received <= SMALL_BODY;
    if (!exchange->refused)
        refuse_if_failed(exchange, store_piece(exchange, piece));
    if (!exchange->refused)
        connection_allow(exchange->connection, piece.size);
    return exchange->received <= (size_t)GROWTH * MAX(SMALL_BODY, (size_t)config.max_body_mb * MEGABYTE);
}

static Status run_route(const Exchange *exchange) {
    Request *request = exchange->request;
    if (request->body.size > 0)
        metrics_stage(STAGE_RECEIVE, clock_seconds() - exchange->start);
    if (is_exempt(request))
        return request->route->handle(request);
    Status status = check_load(exchange, working++);
    if (status == STATUS_OK)
        status = request->route->handle(request);
    working--;
    return status;
}

static enum MHD_Result send_reply(const Exchange *exchange) {
    Request *request = exchange->request;
    if (exchange->refused && request->problem.status == STATUS_BUSY && !is_exempt(request))
        g_usleep(MIN(LEAST_BUSY_PAUSE + exchange->received / BYTES_A_MICROSECOND, MOST_BUSY_PAUSE));
    if (exchange->refused)
        reply_problem(request);
    const Reply *reply = &request->reply;
    struct MHD_Response *response =
        MHD_create_response_from_buffer(reply->body.size, (void *)reply->body.data, MHD_RESPMEM_PERSISTENT);
    if (!response)
        return MHD_NO;
    if (reply->content_type)
        MHD_add_response_header(response, "Content-Type", reply->content_type);
    for (int i = 0; i < reply->header_count; i++)
        MHD_add_response_header(response, reply->headers[i].name, reply->headers[i].value);
    MHD_add_response_header(response, "X-Request-Id", request->id);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Cross-Origin-Resource-Policy", "same-origin");
    if (lifecycle_stopping() || connection_is_surplus(exchange->connection))
        MHD_add_response_header(response, "Connection", "close");
    report_reply(request, exchange->refused, clock_seconds() - exchange->start);
    connection_await(exchange->connection);
    connection_allow(exchange->connection, reply->body.size);
    const enum MHD_Result result = MHD_queue_response(request->connection, (unsigned)reply->status, response);
    MHD_destroy_response(response);
    return result;
}

enum MHD_Result exchange_advance(void *unused, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *piece,
                                 size_t *piece_bytes, void **state) {
    Exchange *exchange = *state;
    if (!exchange) {
        *state = exchange = open_exchange(connection, method, path);
        connection_await(exchange->connection);
        exchange->refused = admit(exchange) != STATUS_OK;
        exchange->body_unread = exchange->refused && (exchange->declared > SMALL_BODY ||
                                                      request_header(exchange->request, "Expect"));
        return exchange->body_unread ? send_reply(exchange) : MHD_YES;
    }
    if (*piece_bytes > 0) {
        const bool go_on = receive(exchange, bytes_of(piece, *piece_bytes));
        *piece_bytes = 0;
        return go_on ? MHD_YES : MHD_NO;
    }
    connection_hold(exchange->connection);
    if (!exchange->refused && exchange->request->route)
        refuse_if_failed(exchange, run_route(exchange));
    return send_reply(exchange);
}

void exchange_complete(void *unused, struct MHD_Connection *connection, void **state,
                       enum MHD_RequestTerminationCode reason) {
    const Exchange *exchange = *state;
    if (!exchange)
        return;
    if (exchange->body_unread)
        connection_linger(exchange->connection);
    connection_await(exchange->connection);
    request_free(exchange->request);
    *state = NULL;
    open_exchanges--;
}
