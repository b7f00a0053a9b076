/* The memory of one request, all freed in one place. Whatever grows with the input comes from here, and
 * counts towards --max-queued-mb; large blocks are recycled, and pinned for CUDA. A pool belongs to one
 * thread. */
#pragma once

#include "gpu/host_pool.h"
#include "server/base/budget.h"

typedef struct PoolEntry PoolEntry;

typedef struct {
    Problem *problem; /* where failures are reported */
    PoolEntry *entries;
    Share share;
} Pool;

/* Call before threads start, while no pool holds memory. */
void pool_setup(HostPool *blocks, size_t budget_bytes);

/* Returns uninitialised memory aligned to 16 bytes, or NULL after filling in the pool's problem. */
void *pool_alloc(Pool *pool, size_t bytes);

/* The same for a large block that no device will touch. Pinning a new block holds up all CUDA calls. */
void *pool_alloc_unpinned(Pool *pool, size_t bytes);

/* Counts memory that a library is about to allocate. `reservation` is for pool_release. */
Status pool_reserve(Pool *pool, size_t bytes, const void **reservation);

/* Points `pointer` at `count` new elements, and yields a Status. */
#define POOL_ALLOC(pool, pointer, count) \
    (((pointer) = pool_alloc(pool, sizeof *(pointer) * (size_t)(count))) ? STATUS_OK : pool_failure(pool))

/* Why pool_alloc last returned NULL. */
static inline Status pool_failure(const Pool *pool) {
    return pool->problem->status != STATUS_OK ? pool->problem->status : STATUS_NO_MEMORY;
}

/* Calls `release` on `object` when the pool is cleared, newest first, and returns the object. */
void *pool_defer(Pool *pool, void (*release)(void *), void *object);

/* Releases one block or deferred object early. Takes NULL. */
void pool_release(Pool *pool, const void *object);

/* Releases all that counts towards the limit, for a request that has been refused. */
void pool_release_counted(Pool *pool);

void pool_clear(Pool *pool);
