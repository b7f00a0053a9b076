/* One HTTP request, as a route sees it. A route runs on its connection's thread and may block. By then the
 * key has the route's scope, names in the path are valid, and the query matches the OpenAPI description. */
#pragma once

#include "models/job.h"
#include "models/ops/movement.h"
#include "server/base/json.h"
#include "server/base/pool.h"
#include "server/http/route.h"

enum { MOST_PATH_VALUES = 4, MOST_REPLY_HEADERS = 12, REQUEST_ID_BYTES = 65 };

typedef struct {
    const char *name, *value;
} Field;

typedef struct {
    int status;
    const char *content_type;
    Bytes body;
    Field headers[MOST_REPLY_HEADERS];
    int header_count;
} Reply;

struct Request {
    char id[REQUEST_ID_BYTES];
    const char *method, *raw_path;
    const Route *route;
    Field path[MOST_PATH_VALUES]; /* decoded */
    Field *query;                 /* decoded */
    int query_count;
    Bytes body;
    struct Upload *uploads; /* NULL until they are asked for */
    int upload_count;

    const struct ApiKey *key;
    GpuDevice *device; /* the one that `device=` names, or else the server's */

    const char *pre;       /* the chain for its images, or NULL: see server/ops/pre.h */
    Movement pre_movement; /* the most that the route can map back */

    Pool pool; /* cleared after the reply has been sent */
    Problem problem;
    cJSON *problem_fields;
    Reply reply;

    struct MHD_Connection *connection;
    int socket;
};

/* Also makes a request with no client, for work that the server starts by itself. */
Request *request_new(void);
void request_free(Request *request);

/* The value of a header, or NULL. */
const char *request_header(const Request *request, const char *name);

/* The value of `{name}` in the route's path. */
const char *request_path(const Request *request, const char *name);

/* Keeps memory from GLib, or a JSON tree, until the request ends, and returns it. */
void *request_keep(Request *request, void *memory);
cJSON *request_keep_json(Request *request, cJSON *json);

/* Formats text that lasts until the request ends. */
char *request_printf(Request *request, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The body as a JSON object that lasts until the request ends. An empty body is an empty object. */
Status request_json(Request *request, const cJSON **object);

/* An object for further fields of the problem reply, should the route fail. */
cJSON *request_problem_fields(Request *request);

#define REFUSE(request, status, code, ...) FAIL(&(request)->problem, status, code, __VA_ARGS__)
