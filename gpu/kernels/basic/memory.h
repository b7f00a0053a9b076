/* Copies or clears bytes, at any alignment. */
#pragma once

#include "gpu/kernels/block.h"

enum { MEMORY_SPAN = 16384 };

typedef struct {
    Grid grid; /* one cell for each MEMORY_SPAN bytes */
    void *target;
    const void *source; /* NULL for zeros */
    size_t bytes;
} MemoryCopy;

typedef struct __attribute__((aligned(16), may_alias)) {
    uint32_t words[4];
} MemoryUnit;

KERNEL_FN void memory_copy(const MemoryCopy *args, char *shared, int span, int row) {
    const size_t start = (size_t)span * MEMORY_SPAN;
    const int bytes = args->bytes - start < MEMORY_SPAN ? (int)(args->bytes - start) : MEMORY_SPAN;
    uint8_t *__restrict__ target = (uint8_t *)args->target + start;
    const uint8_t *__restrict__ source = args->source ? (const uint8_t *)args->source + start : NULL;
    const bool aligned = ((uintptr_t)target | (uintptr_t)source) % sizeof(MemoryUnit) == 0;
    const int units = aligned ? bytes / (int)sizeof(MemoryUnit) : 0, done = units * (int)sizeof(MemoryUnit);
    const MemoryUnit zeros = {{0}};
    FOR_THREADS(i, units)
        ((MemoryUnit *)target)[i] = source ? ((const MemoryUnit *)source)[i] : zeros;
    FOR_THREADS(i, bytes - done)
        target[done + i] = source ? source[done + i] : 0;
}
KERNEL_BLOCK(memory_copy, MemoryCopy, char, 256)
