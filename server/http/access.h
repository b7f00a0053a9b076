/* Who may call: keys, and the rules that keep other sites' pages out. */
#pragma once

#include "server/http/request.h"

/* Refuses a foreign Host or Origin on a server with no keys, and adds CORS headers for an allowed origin. */
Status access_check_origin(Request *request);

/* Answers a browser's OPTIONS request. */
Status access_preflight(Request *request);

/* Finds the request's key and checks it against the route and the model in its path. */
Status access_check_key(Request *request);
