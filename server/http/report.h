/* What the operator sees of a request: its id, its metrics and its line in the log. */
#pragma once

#include "server/http/request.h"

/* Keeps a proxy's X-Request-Id if it is plain, or else makes one. */
void report_assign_id(Request *request);

void report_reply(const Request *request, bool refused, double seconds);
