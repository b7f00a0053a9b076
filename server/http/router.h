/* Everything that can be decided from a request's headers. */
#pragma once

#include "server/http/request.h"

/* Finds the route, and checks the caller, the path and the query, which is still percent-encoded. It may set
 * the reply instead of the route. */
Status router_prepare(Request *request);

/* Whether the text may name a model or a session. */
bool router_is_name(const char *text);

/* Whether the text may name a subject, and the same as a refusal. */
bool router_is_subject(const char *text);
Status router_check_subject(Request *request, const char *subject);
