/* Setting a request's reply. Each returns a status for the route to return. */
#pragma once

#include "server/http/request.h"

/* A new object that lasts until the request ends. */
cJSON *reply_object(Request *request);

Status reply_json(Request *request, int status, const cJSON *json);
Status reply_empty(Request *request);

/* The bytes are not copied: they must be static, or last until the request ends. */
Status reply_bytes(Request *request, int status, const char *content_type, Bytes body);

/* Encodes an image in host memory as "png", "jpeg" or "tiff". */
Status reply_image(Request *request, Image image, bool has_alpha, const char *format);

/* The same rule for `value`. Never put a client's text in a header. */
void reply_header(Request *request, const char *name, const char *value);

/* Replaces the reply by request->problem, as RFC 9457 describes. */
void reply_problem(Request *request);

int reply_status_of(Status status);
