/* Memory for one batch: handed out by bumping a pointer and taken back all at once. After the largest batch
 * has been seen, it is one chunk and never allocates again. */
#pragma once

#include "gpu/device.h"

typedef struct {
    GpuDevice *device;
    BackendStream *stream;
    bool on_host; /* host memory that kernels can address, rather than device memory */
    bool exact;   /* one allocation for each request, so that memory checkers see overruns */
    struct ArenaChunk *chunks;
    size_t used;             /* of the newest chunk */
    size_t next_bytes;       /* the size that would have held the last batch in one chunk */
    size_t handed_out, peak; /* bytes, since the last reset */
} Arena;

/* Returns NULL when memory is short. */
void *arena_alloc(Arena *arena, size_t bytes);

/* Adds to what has been handed out. Bytes that could not be had count too, so that the peak is the demand. */
void arena_count(Arena *arena, size_t bytes);

/* Takes back what was handed out since `chunk` was the newest and had `used` bytes in use. */
void arena_rewind(Arena *arena, const struct ArenaChunk *chunk, size_t used);

void arena_reset(Arena *arena);

/* Resets, and frees the memory too. */
void arena_release(Arena *arena);
