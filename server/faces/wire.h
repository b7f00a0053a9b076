/* What the face routes share in reading requests and writing replies. */
#pragma once

#include "server/faces/recognise.h"

/* The options that the route declares among top, faces, min_score and max_side. */
FaceOptions wire_options(const Request *request);

/* Whether the key has the read scope. Other keys learn a name only from a face that matches it. */
bool wire_may_see_gallery(const Request *request);

/* Adds an object with the face's box and, if it was detected in a photo, its score and landmarks. */
cJSON *wire_add_face(cJSON *parent, const char *key, const Face *face, FaceInput input);
void wire_add_landmarks(cJSON *object, const Face *face, int decimals);

void wire_add_similarity(cJSON *object, float similarity);

/* Reads the model that the path names. */
Status wire_read_model(Request *request, Gallery *gallery);

/* The reply that describes a model. */
Status wire_reply_model(Request *request, int status, const char *name);
void wire_describe_model(Request *request, const Gallery *gallery, cJSON *object);

/* The `limit` of a paged list. Ask the store for one more, then pass all that came to wire_add_next. */
int wire_page_size(const Request *request);
void wire_add_next(const Request *request, cJSON *reply, const char *const *names);

Status wire_require_images(Request *request, int images);

/* Replies with a stored face, as JPEG or PNG. */
Status wire_reply_portrait(Request *request, const Gallery *gallery, const char *id);
