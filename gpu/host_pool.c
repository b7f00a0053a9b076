#include "gpu/host_pool.h"

#include <pthread.h>
#include <stdlib.h>

#ifdef __SANITIZE_ADDRESS__
/* Exact heap blocks let the sanitizer see every overrun. */
#define SMALLEST_POOLED SIZE_MAX
#else
#define SMALLEST_POOLED ((size_t)1 << 16)
#endif

/* Sizes rise by quarters of a power of two. Beyond the largest, pinning takes longer than it saves. */
enum { STEPS = 4, FIRST_POWER = 16, LAST_POWER = 27, CLASSES = STEPS * (LAST_POWER - FIRST_POWER) };
enum { RESERVED_CLASSES = STEPS * (23 - FIRST_POWER) /* under 8 MB */ };
static const size_t MOST_POOLED_BYTES = (size_t)2 << 30;

/* Precedes each buffer. */
typedef struct Header {
    _Alignas(16) HostPool *pool; /* NULL for a plain heap block */
    struct Header *next;
    int size_class;
    bool reserved; /* cut from a slab, so never freed */
} Header;

struct HostPool {
    const GpuBackend *backend;
    pthread_mutex_t lock;
    Header *spare[CLASSES];
    bool wanted[CLASSES];
    _Atomic size_t bytes;
    size_t most_bytes;
    char *slab; /* what is left of the reserve */
    size_t slab_bytes;
};

static size_t class_bytes(int size_class) {
    return ((size_t)1 << (FIRST_POWER + size_class / STEPS)) / STEPS * (size_t)(STEPS + size_class % STEPS);
}

HostPool *host_pool_new(const GpuBackend *backend) {
    HostPool *pool = calloc(1, sizeof *pool);
    if (pool) {
        pool->backend = backend;
        pool->most_bytes = MOST_POOLED_BYTES;
        pthread_mutex_init(&pool->lock, NULL);
    }
    return pool;
}

void host_pool_limit(HostPool *pool, size_t bytes) {
    pool->most_bytes = bytes < MOST_POOLED_BYTES ? bytes : MOST_POOLED_BYTES;
}

void host_pool_reserve(HostPool *pool, size_t bytes) {
    char *slab = pool->backend->host_alloc(bytes);
    pthread_mutex_lock(&pool->lock);
    pool->slab = slab;
    pool->slab_bytes = slab ? bytes : 0;
    pthread_mutex_unlock(&pool->lock);
}

/* Call with the lock held. */
static Header *cut_from_slab(HostPool *pool, int size_class) {
    const size_t bytes = GPU_ALIGNMENT + class_bytes(size_class);
    if (bytes > pool->slab_bytes || size_class >= RESERVED_CLASSES)
        return NULL;
    Header *header = (Header *)(pool->slab + GPU_ALIGNMENT) - 1;
    *header = (Header){.pool = pool, .size_class = size_class, .reserved = true};
    pool->slab += bytes;
    pool->slab_bytes -= bytes;
    return header;
}

static Header *take_spare(HostPool *pool, int size_class) {
    pthread_mutex_lock(&pool->lock);
    Header *header = pool->spare[size_class];
    if (header)
        pool->spare[size_class] = header->next;
    else
        header = cut_from_slab(pool, size_class);
    pool->wanted[size_class] = true;
    pthread_mutex_unlock(&pool->lock);
    return header;
}

static Header *take_pooled(HostPool *pool, size_t bytes) {
    int size_class = 0;
    while (size_class < CLASSES && class_bytes(size_class) < bytes)
        size_class++;
    if (size_class == CLASSES)
        return NULL;
    Header *header = take_spare(pool, size_class);
    if (header || pool->bytes + class_bytes(size_class) > pool->most_bytes)
        return header;
    header = pool->backend->host_alloc(sizeof *header + class_bytes(size_class));
    if (header) {
        *header = (Header){.pool = pool, .size_class = size_class};
        pool->bytes += class_bytes(size_class);
    }
    return header;
}

void *host_pool_alloc(HostPool *pool, size_t bytes) {
    Header *header = bytes >= SMALLEST_POOLED ? take_pooled(pool, bytes) : NULL;
    if (!header) {
        header = malloc(sizeof *header + bytes);
        if (!header)
            return NULL;
        header->pool = NULL;
    }
    return header + 1;
}

void host_pool_free(void *memory) {
    if (!memory)
        return;
    Header *header = (Header *)memory - 1;
    HostPool *pool = header->pool;
    if (!pool) {
        free(header);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    header->next = pool->spare[header->size_class];
    pool->spare[header->size_class] = header;
    pthread_mutex_unlock(&pool->lock);
}

static Header *take_unwanted(HostPool *pool, int size_class) {
    Header *unwanted = NULL;
    pthread_mutex_lock(&pool->lock);
    for (Header **link = &pool->spare[size_class], *header; !pool->wanted[size_class] && (header = *link);) {
        if (header->reserved) {
            link = &header->next;
            continue;
        }
        *link = header->next;
        header->next = unwanted;
        unwanted = header;
    }
    pool->wanted[size_class] = false;
    pthread_mutex_unlock(&pool->lock);
    return unwanted;
}

void host_pool_trim(HostPool *pool) {
    for (int size_class = 0; size_class < CLASSES; size_class++) {
        for (Header *header = take_unwanted(pool, size_class), *next; header; header = next) {
            next = header->next;
            pool->backend->host_free(header);
            pool->bytes -= class_bytes(size_class);
        }
    }
}
