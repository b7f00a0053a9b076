/* A view of bytes that someone else owns. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

static inline Bytes bytes_of(const void *data, size_t size) {
    return (Bytes){data, size};
}

static inline Bytes bytes_of_text(const char *text) {
    return bytes_of(text, strlen(text));
}

/* What is left after `count` bytes, which may be nothing. */
static inline Bytes bytes_after(Bytes bytes, size_t count) {
    return count < bytes.size ? bytes_of(bytes.data + count, bytes.size - count) : bytes_of("", 0);
}

static inline bool bytes_start_with(Bytes bytes, Bytes prefix) {
    return bytes.size >= prefix.size &&
           (prefix.size == 0 || memcmp(bytes.data, prefix.data, prefix.size) == 0);
}

static inline bool bytes_equal(Bytes a, Bytes b) {
    return a.size == b.size && bytes_start_with(a, b);
}

/* A string literal, which may hold zero bytes. */
#define BYTES_LITERAL(text) ((Bytes){(const uint8_t *)(text), sizeof(text) - 1})
