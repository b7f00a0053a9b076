/* What mosaic sessions and POST /v1/mosaic share. */
#pragma once

#include "models/mosaic/jobs.h"
#include "server/register/fields.h"

/* All that a mosaic's first request decides. A session stores it as it is. */
typedef struct {
    int32_t width, height, bands, depth;
    int32_t model, search, feather, gain;
    int32_t lens_known;
    float lens_k;
} MosaicSettings;

MosaicSettings mosaic_settings(const Request *request, Raster first);

/* An empty mosaic, for mosaic_free, which takes NULL. */
Mosaic *mosaic_new(const MosaicSettings *settings);
void mosaic_free(Mosaic *mosaic);

/* Refuses, with `status`, a frame whose size, bands or depth are not the first's. */
Status mosaic_check_frame(Request *request, const MosaicSettings *settings, Raster frame, const char *name,
                          Status status);

/* Adds "lens" and "canvas". */
void json_add_mosaic(cJSON *parent, const Mosaic *mosaic);

/* Replies with the picture, and with `summary` in a header. */
Status reply_mosaic(Request *request, const Mosaic *mosaic, const cJSON *summary);
