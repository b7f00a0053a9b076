/* Pays the one-off costs of CUDA's libraries before the first request would. */
#pragma once

#include "gpu/stream.h"

/* The models warm all the streams at the same time. */
Status warm_up_streams(GpuStream **streams, int count, Problem *problem);
