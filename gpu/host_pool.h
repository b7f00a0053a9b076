/* Recycles large host buffers: decoded pixels, request bodies and replies. With CUDA they are pinned, which
 * makes transfers four times as fast; on either back end, reuse spares a page fault for every 4 KB. */
#pragma once

#include "gpu/backend.h"

typedef struct HostPool HostPool;

HostPool *host_pool_new(const GpuBackend *backend);

/* Bounds the buffers that are recycled; further ones come from the heap. Call it before threads start. */
void host_pool_limit(HostPool *pool, size_t bytes);

/* Returns NULL when memory is short. */
void *host_pool_alloc(HostPool *pool, size_t bytes);

/* Takes what host_pool_alloc returned, or NULL. */
void host_pool_free(void *memory);

/* Gives back the buffers of every size that nobody has asked for since the last call. */
void host_pool_trim(HostPool *pool);

/* Makes one block for later buffers to be cut from, since pinning memory under load stalls every stream. Call
 * it once. The block is never given back. */
void host_pool_reserve(HostPool *pool, size_t bytes);
