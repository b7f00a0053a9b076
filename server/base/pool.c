#include "server/base/pool.h"

#include <glib.h>
#include <stdatomic.h>

#include "gpu/device.h"
#include "server/base/limits.h"

struct PoolEntry {
    PoolEntry *next;
    void (*release)(void *);
    void *object;
    size_t bytes;
};

static HostPool *host_blocks;
static size_t budget;
static atomic_size_t in_use;

void pool_setup(HostPool *blocks, size_t budget_bytes) {
    host_blocks = blocks;
    budget = budget_bytes;
}

size_t pool_bytes_in_use(void) {
    return in_use;
}

void *pool_defer(Pool *pool, void (*release)(void *), void *object) {
    PoolEntry *entry = g_new(PoolEntry, 1);
    *entry = (PoolEntry){pool->entries, release, object, 0};
    pool->entries = entry;
    return object;
}

static Status charge(const Pool *pool, size_t bytes) {
    if (bytes > budget - pool->bytes)
        return FAIL(pool->problem, STATUS_TOO_LARGE, "request_too_large",
                    "This request needs more than the server's %zu MB for requests (--max-queued-mb).",
                    budget / MEGABYTE);
    if (atomic_fetch_add(&in_use, bytes) + bytes <= budget)
        return STATUS_OK;
    in_use -= bytes;
    return FAIL(pool->problem, STATUS_BUSY, "queue_full",
                "Requests in progress hold the server's %zu MB for them (--max-queued-mb). Retry shortly.",
                budget / MEGABYTE);
}

static void *alloc_from(HostPool *blocks, Pool *pool, size_t bytes) {
    if (charge(pool, bytes) != STATUS_OK)
        return NULL;
    void *memory = host_pool_alloc(blocks, bytes);
    if (!memory) {
        in_use -= bytes;
        (void)FAIL_NO_MEMORY(pool->problem);
        return NULL;
    }
    pool_defer(pool, host_pool_free, memory);
    pool->entries->bytes = bytes;
    pool->bytes += bytes;
    return memory;
}

void *pool_alloc(Pool *pool, size_t bytes) {
    return alloc_from(host_blocks, pool, bytes);
}

void *pool_alloc_unpinned(Pool *pool, size_t bytes) {
    return alloc_from(gpu_device_open(DEVICE_CPU, pool->problem)->host_pool, pool, bytes);
}

static void release_entry(Pool *pool, PoolEntry **link) {
    PoolEntry *entry = *link;
    *link = entry->next;
    entry->release(entry->object);
    pool->bytes -= entry->bytes;
    if (entry->bytes)
        in_use -= entry->bytes;
    g_free(entry);
}

void pool_release(Pool *pool, const void *object) {
    PoolEntry **link = &pool->entries;
    while (object && *link && (*link)->object != object)
        link = &(*link)->next;
    if (object && *link)
        release_entry(pool, link);
}

void pool_clear(Pool *pool) {
    while (pool->entries)
        release_entry(pool, &pool->entries);
}
