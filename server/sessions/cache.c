#include "server/sessions/cache.h"

#include "gpu/clock.h"
#include "server/base/config.h"
#include "server/base/limits.h"

typedef struct {
    Resident resident;
    char *key;
    unsigned arrivals, departures; /* requests enter in the order of their arrival numbers */
    GCond departed;
    /* While no request is at it: */
    GList link;
    size_t bytes;
    double expiry;
} Entry;

typedef struct {
    GQueue resting; /* entries with state and no request, the least recently used first */
    size_t bytes, budget;
} Shelf;

static GMutex lock;
static GHashTable *entries;
static Shelf shelves[DEVICE_KINDS];

void resident_unload(Resident *resident) {
    if (resident->state)
        resident->record.kind->close(resident->state);
    g_free(resident->state);
    g_free(resident->pre);
    *resident = (Resident){0};
}

static void free_entry(void *data) {
    Entry *entry = data;
    resident_unload(&entry->resident);
    g_cond_clear(&entry->departed);
    g_free(entry->key);
    g_free(entry);
}

static void unshelve(Entry *entry) {
    Shelf *shelf = &shelves[entry->resident.device->kind];
    g_queue_unlink(&shelf->resting, &entry->link);
    shelf->bytes -= entry->bytes;
}

/* Call with the lock held, and free the result without it. */
static GSList *evict(Entry *entry, GSList *evicted) {
    unshelve(entry);
    g_hash_table_remove(entries, entry->key);
    return g_slist_prepend(evicted, entry);
}

Resident *cache_enter(const char *key) {
    g_mutex_lock(&lock);
    if (!entries)
        entries = g_hash_table_new(g_str_hash, g_str_equal);
    Entry *entry = g_hash_table_lookup(entries, key);
    if (!entry) {
        entry = g_new(Entry, 1);
        *entry = (Entry){.key = g_strdup(key), .link.data = entry};
        g_cond_init(&entry->departed);
        g_hash_table_insert(entries, entry->key, entry);
    } else if (entry->arrivals == entry->departures) {
        unshelve(entry);
    }
    for (const unsigned arrival = entry->arrivals++; entry->departures != arrival;)
        g_cond_wait(&entry->departed, &lock);
    g_mutex_unlock(&lock);
    return &entry->resident;
}

static size_t budget_of(const GpuDevice *device) {
    if (config.session_cache_mb)
        return (size_t)config.session_cache_mb * MEGABYTE;
    return device->most_bytes / 2;
}

/* Returns the entries that had to make room. The newest stays even if it is over the budget alone. */
static GSList *shelve(Entry *entry) {
    const Resident *resident = &entry->resident;
    Shelf *shelf = &shelves[resident->device->kind];
    if (!shelf->budget)
        shelf->budget = budget_of(resident->device);
    entry->bytes = resident->record.kind->state_bytes + resident->record.kind->device_bytes(resident->state);
    entry->expiry = clock_seconds() + resident->record.ttl;
    shelf->bytes += entry->bytes;
    g_queue_push_tail_link(&shelf->resting, &entry->link);
    GSList *evicted = NULL;
    while (shelf->bytes > shelf->budget && shelf->resting.length > 1)
        evicted = evict(shelf->resting.head->data, evicted);
    return evicted;
}

void cache_leave(Resident *resident) {
    Entry *entry = (Entry *)resident;
    GSList *evicted = NULL;
    g_mutex_lock(&lock);
    if (++entry->departures != entry->arrivals) {
        g_cond_broadcast(&entry->departed);
    } else if (resident->state) {
        evicted = shelve(entry);
    } else {
        g_hash_table_remove(entries, entry->key);
        evicted = g_slist_prepend(NULL, entry);
    }
    g_mutex_unlock(&lock);
    g_slist_free_full(evicted, free_entry);
}

static void drop_expiring_before(double moment, const GpuDevice *device) {
    GSList *evicted = NULL;
    g_mutex_lock(&lock);
    for (DeviceKind kind = 0; kind < DEVICE_KINDS; kind++) {
        for (GList *link = shelves[kind].resting.head, *next; link && (!device || device->kind == kind);
             link = next) {
            next = link->next;
            if (((Entry *)link->data)->expiry < moment)
                evicted = evict(link->data, evicted);
        }
    }
    g_mutex_unlock(&lock);
    g_slist_free_full(evicted, free_entry);
}

void cache_drop_expired(void) {
    drop_expiring_before(clock_seconds(), NULL);
}

void cache_shed(GpuDevice *device) {
    drop_expiring_before(INFINITY, device);
}

static Shelf copy_shelf(const GpuDevice *device) {
    g_mutex_lock(&lock);
    const Shelf shelf = shelves[device->kind];
    g_mutex_unlock(&lock);
    return shelf;
}

size_t cache_sessions(const GpuDevice *device) {
    return copy_shelf(device).resting.length;
}

size_t cache_bytes(const GpuDevice *device) {
    return copy_shelf(device).bytes;
}
