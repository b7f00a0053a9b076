/* A flow request's settings, from its query. */
#pragma once

#include "models/flow/settings.h"
#include "server/http/request.h"

/* The preset, changed by any other settings that the query names. */
Status flow_read_settings(Request *request, FlowSettings *settings);

/* Refuses frames that are too large for the settings. */
Status flow_check_size(Request *request, const FlowSettings *settings, Image frame);

/* For settings that were stored. */
bool flow_settings_valid(const FlowSettings *settings);

void flow_add_settings(cJSON *parent, const FlowSettings *settings);
