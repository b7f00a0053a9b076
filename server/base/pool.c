#include "server/base/pool.h"

#include <glib.h>

#include "gpu/device.h"

struct PoolEntry {
    PoolEntry *next;
    void (*release)(void *);
    void *object;
    size_t bytes;
};

static HostPool *host_blocks;

void pool_setup(HostPool *blocks, size_t budget_bytes) {
    host_blocks = blocks;
    budget_set(budget_bytes);
}

void *pool_defer(Pool *pool, void (*release)(void *), void *object) {
    PoolEntry *entry = g_new(PoolEntry, 1);
    *entry = (PoolEntry){pool->entries, release, object, 0};
    pool->entries = entry;
    return object;
}

static void *alloc_from(HostPool *blocks, Pool *pool, size_t bytes, size_t counted) {
    if (budget_take(&pool->share, counted, pool->problem) != STATUS_OK)
        return NULL;
    void *memory = host_pool_alloc(blocks, bytes);
    if (!memory) {
        budget_return(&pool->share, counted);
        (void)FAIL_NO_MEMORY(pool->problem);
        return NULL;
    }
    pool_defer(pool, host_pool_free, memory);
    pool->entries->bytes = counted;
    return memory;
}

void *pool_alloc(Pool *pool, size_t bytes) {
    return alloc_from(host_blocks, pool, bytes, bytes);
}

Status pool_reserve(Pool *pool, size_t bytes, const void **reservation) {
    *reservation = alloc_from(host_blocks, pool, 0, bytes);
    return *reservation ? STATUS_OK : pool_failure(pool);
}

void *pool_alloc_unpinned(Pool *pool, size_t bytes) {
    return alloc_from(gpu_device_open(DEVICE_CPU, pool->problem)->host_pool, pool, bytes, bytes);
}

static void release_entry(Pool *pool, PoolEntry **link) {
    PoolEntry *entry = *link;
    *link = entry->next;
    entry->release(entry->object);
    if (entry->bytes)
        budget_return(&pool->share, entry->bytes);
    g_free(entry);
}

void pool_release(Pool *pool, const void *object) {
    PoolEntry **link = &pool->entries;
    while (object && *link && (*link)->object != object)
        link = &(*link)->next;
    if (object && *link)
        release_entry(pool, link);
}

void pool_release_counted(Pool *pool) {
    for (PoolEntry **link = &pool->entries; *link;)
        if ((*link)->bytes)
            release_entry(pool, link);
        else
            link = &(*link)->next;
}

void pool_clear(Pool *pool) {
    while (pool->entries)
        release_entry(pool, &pool->entries);
}
