#include "gpu/arena.h"

#include <stdlib.h>

enum { SMALLEST_CHUNK = 1 << 20, SPARE_SHARE = 4 };

typedef struct ArenaChunk {
    struct ArenaChunk *next;
    GpuBuffer buffer;
} ArenaChunk;

static bool add_chunk(Arena *arena, size_t bytes) {
    ArenaChunk *chunk = malloc(sizeof *chunk);
    if (!chunk)
        return false;
    chunk->buffer = arena->on_host ? (GpuBuffer){arena->device->backend->host_alloc(bytes), bytes, NULL}
                                   : gpu_device_alloc(arena->device, arena->stream, bytes);
    if (!chunk->buffer.data) {
        free(chunk);
        return false;
    }
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    arena->used = 0;
    return true;
}

/* A roomy chunk if there is memory for one, or else just what is needed. */
static bool grow(Arena *arena, size_t bytes) {
    const size_t roomy = arena->next_bytes > SMALLEST_CHUNK ? arena->next_bytes : SMALLEST_CHUNK;
    arena->next_bytes = 0;
    return (!arena->exact && roomy > bytes && add_chunk(arena, roomy)) || add_chunk(arena, bytes);
}

void arena_count(Arena *arena, size_t bytes) {
    arena->handed_out += bytes;
    arena->peak = arena->handed_out > arena->peak ? arena->handed_out : arena->peak;
}

void *arena_alloc(Arena *arena, size_t bytes) {
    if (!arena->exact)
        bytes = (bytes + GPU_ALIGNMENT - 1) / GPU_ALIGNMENT * GPU_ALIGNMENT;
    const bool fits = !arena->exact && arena->chunks && arena->used + bytes <= arena->chunks->buffer.bytes;
    if (!fits && !grow(arena, bytes ? bytes : 1))
        return NULL;
    void *memory = (char *)arena->chunks->buffer.data + arena->used;
    arena->used += bytes;
    arena_count(arena, bytes);
    return memory;
}

/* Frees the chunks that are newer than `kept`, and returns their size. */
static size_t free_chunks(Arena *arena, const ArenaChunk *kept) {
    size_t total = 0;
    while (arena->chunks != kept) {
        ArenaChunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        total += chunk->buffer.bytes;
        if (arena->on_host)
            arena->device->backend->host_free(chunk->buffer.data);
        else
            gpu_free(&chunk->buffer);
        free(chunk);
    }
    return total;
}

void arena_rewind(Arena *arena, const ArenaChunk *chunk, size_t used) {
    const bool one_newer = arena->chunks != chunk && arena->chunks->next == chunk;
    if (one_newer && !arena->exact) {
        arena->used = 0;
        return;
    }
    const size_t freed = free_chunks(arena, chunk);
    arena->used = used;
    if (freed > 0 && !arena->exact)
        (void)add_chunk(arena, freed);
}

void arena_reset(Arena *arena) {
    if (arena->chunks && (arena->chunks->next || arena->exact)) {
        free_chunks(arena, NULL);
        arena->next_bytes = arena->peak + arena->peak / SPARE_SHARE;
    }
    arena->used = arena->handed_out = arena->peak = 0;
}

void arena_release(Arena *arena) {
    free_chunks(arena, NULL);
    arena->next_bytes = 0;
}
