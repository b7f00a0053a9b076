/* Runs a request's chain on the back end that `device` forces, or that the table of costs favours. */
#pragma once

#include "models/ops/chain.h"
#include "server/http/work.h"

/* `pictures` are the chain's one or two, and `result` is host memory for its target. Leaves the back end that
 * it took in request->device. */
Status switch_run(Request *request, const Chain *chain, Picture *pictures, void *result);
