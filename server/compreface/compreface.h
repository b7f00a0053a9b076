/* CompreFace's REST API (version 1.2), as a thin adapter over the face models. */
#pragma once

#include "server/faces/recognise.h"

/* The model that the request's key is limited to: in CompreFace the key selects the collection. */
Status compreface_model(Request *request, const char **name);
Status compreface_gallery(Request *request, Gallery *gallery);

/* The options that the route declares among limit, prediction_count, det_prob_threshold and detect_faces. */
FaceOptions compreface_options(const Request *request);

/* The multipart part or JSON key of that name; its data is NULL if there is none. Others are ignored. */
Status compreface_part(Request *request, const char *name, Bytes *part);
Status compreface_file(Request *request, const char *name, Bytes *file);

/* Adds {image_id, subject}. */
void compreface_describe_image(GalleryImage image, cJSON *object);
