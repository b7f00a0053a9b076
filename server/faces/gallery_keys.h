/* What reading and changing a gallery share. */
#pragma once

#include "server/faces/gallery.h"
#include "server/store/redis.h"

#define MODELS_KEY "sightd:models"
#define MODEL_KEY "sightd:model:%s"

Status gallery_no_model(Request *request, const char *name);
Status gallery_too_new(Request *request, const char *name);
