/* The face detector's weights. They are read from --weights when first needed, so a server that started
 * without them works as soon as they are there. */
#pragma once

#include "models/faces/yunet.h"
#include "server/faces/settings.h"
#include "server/http/request.h"

bool detector_available(void);

/* The weights in the memory of request->device. A `hash` that is not NULL must be theirs. */
Status detector_weights(Request *request, const char *hash, const YunetWeights **weights);

/* Gives a photo model that names no detector the server's, or else the published one. */
void detector_record(ModelSettings *settings);

void detector_unload(void);
