/* What the registration routes share: their options, and the fields of their replies. */
#pragma once

#include "models/register/register.h"
#include "server/http/work.h"

/* Reads the query. `model` names the parameter that holds the kind of transform. */
RegisterOptions query_register_options(const Request *request, const char *model);

/* Decodes a file that is to be registered. A refusal calls it `name`. */
Status decode_for_register(Request *request, Bytes file, const char *name, PixelNeed need, Picture *picture);

static inline Raster picture_raster(const Picture *picture) {
    return (Raster){picture->image, picture->has_alpha};
}

/* Allocates the reply's image, with the bands of `model`. `format` gets the one that was asked for, or else
 * the first of PNG and TIFF that can hold them. */
Status alloc_reply_raster(Request *request, Raster model, int width, int height, Raster *raster,
                          const char **format);

void json_add_matrix(cJSON *parent, const char *key, const Matrix *matrix);

/* Adds the matrix, its parts and its evidence. */
void json_add_registration(cJSON *parent, const Registration *result);

/* For a reply that is an image: puts the JSON that goes with it, which holds no client's text, in a header.
 */
void reply_result_header(Request *request, const cJSON *result);
