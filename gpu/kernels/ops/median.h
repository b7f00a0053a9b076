/* The median of 3 x 3 or 5 x 5 samples, with the border repeated, by forgetful selection: of any n / 2 + 2
 * samples, neither the least nor the greatest is the median, so both make way for one more. That has no
 * branches, and so runs in SIMD lanes. */
#pragma once

#include "gpu/kernels/ops/run.h"

typedef struct {
    Grid grid; /* a cell is a row */
    Image source;
    void *target;
    int size;
} Median;

#define DEFINE_MEDIAN(name, Type) \
    KERNEL_FN void name##_order(Type *low, Type *high) { \
        const Type a = *low, b = *high; \
        *low = a < b ? a : b; \
        *high = a > b ? a : b; \
    } \
    /* `reach` is the samples to the columns from two left to two right. */ \
    KERNEL_FN Type name##_at(const Type *const *rows, int at, const int *reach, int size) { \
        Type kept[25]; \
        UNROLL \
        for (int i = 0; i < size * size; i++) \
            kept[i] = rows[i / size][at + reach[i % size + (5 - size) / 2]]; \
        UNROLL \
        for (int round = 0; round < size * size / 2; round++) { \
            /* The candidates are [low, high]. The least goes to `low` and the greatest to `low + 1`. */ \
            const int low = 2 * round, high = size * size / 2 + 1 + round; \
            UNROLL \
            for (int i = 0; i < 14; i += 2) \
                if (low + i + 1 <= high) \
                    name##_order(&kept[low + i], &kept[low + i + 1]); \
            UNROLL \
            for (int i = 2; i < 14; i++) { \
                if (low + i <= high && i % 2 == 0) \
                    name##_order(&kept[low], &kept[low + i]); \
                if (low + i <= high && (i % 2 == 1 || low + i == high)) \
                    name##_order(&kept[low + i], &kept[low + 1]); \
            } \
        } \
        return kept[size * size - 1]; \
    } \
    KERNEL_FN void name(const Median *args, int y, int size) { \
        const Image source = args->source; \
        const int channels = source.channels, length = source.width * channels; \
        const int margin = min_i(size / 2 * channels, length), inner = max_i(length - 2 * margin, 0); \
        const Type *rows[5]; \
        UNROLL \
        for (int i = 0; i < size; i++) \
            rows[i] = (const Type *)source.data + \
                      (size_t)clamp_i(y + i - size / 2, 0, source.height - 1) * length; \
        Type *target = (Type *)args->target + (size_t)y * length; \
        const int regular[5] = {-2 * channels, -channels, 0, channels, 2 * channels}; \
        SIMD_LOOP() \
        FOR_THREADS(i, inner) \
            target[margin + i] = name##_at(rows, margin + i, regular, size); \
        FOR_THREADS(i, length - inner) { \
            const int at = i < margin ? i : i + inner, x = at / channels; \
            int reach[5]; \
            UNROLL \
            for (int j = 0; j < 5; j++) \
                reach[j] = (clamp_i(x + j - 2, 0, source.width - 1) - x) * channels; \
            target[at] = name##_at(rows, at, reach, size); \
        } \
    }

DEFINE_MEDIAN(median_u8, uint8_t)
DEFINE_MEDIAN(median_u16, uint16_t)
DEFINE_MEDIAN(median_f32, float)

KERNEL_FN void median_of_size(const Median *args, int y, int size) {
    if (args->source.depth == DEPTH_U8)
        median_u8(args, y, size);
    else if (args->source.depth == DEPTH_U16)
        median_u16(args, y, size);
    else
        median_f32(args, y, size);
}

KERNEL_FN void median_row(const Median *args, char *unused, int x, int y) {
    if (args->size == 3)
        median_of_size(args, y, 3);
    else
        median_of_size(args, y, 5);
}
KERNEL_BLOCK(median_row, Median, char, 256)
