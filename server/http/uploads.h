/* The files in a request's body: the raw body, multipart parts, or base64 strings in a JSON object. */
#pragma once

#include "server/http/request.h"

typedef struct Upload {
    const char *name;     /* the part's name or JSON key; "" for a raw body */
    const char *filename; /* NULL if the client gave none */
    Bytes bytes;
} Upload;

/* Fills in request->uploads, with at least one. A JSON array gives one upload for each of its strings. */
Status uploads_read(Request *request);

/* The request's one file, of any name. */
Status upload_only(Request *request, Bytes *file);

/* files[i] gets the upload called names[i]. The first `required` must be there, and an absent one of the rest
 * has NULL data. Other names and repeats are refused. `names` ends with NULL. */
Status uploads_named(Request *request, const char *const *names, int required, Bytes *files);
