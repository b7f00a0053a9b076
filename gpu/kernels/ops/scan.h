/* Recurrences along rows and columns: Deriche's filter, integral images and the distance transform. A thread
 * takes a whole row, or a whole column; the CPU takes a cell's columns side by side, in SIMD lanes. */
#pragma once

#include "gpu/kernels/ops/run.h"

enum { COLUMN_CELL = 256, COLUMN_RUN = STRIP == 1 ? 1 : COLUMN_CELL, ROW_CELL = 32, TRANSPOSE_TILE = 32 };

/* A column's next row is far away in memory, and each step needs the last, so rows are asked for early. */
KERNEL_FN void prefetch_row(const void *first, ptrdiff_t row_bytes, ptrdiff_t row, int rows, int bytes) {
    prefetch(first, min_i((int)row + (STRIP == 1 ? 16 : 4), rows - 1) * row_bytes, bytes);
}

/* y[n] = now x[n] + before x[n - 1] + first y[n - 1] + second y[n - 2], and the same backwards with x[n + 1]
 * and x[n + 2], added up. */
typedef struct {
    float now, before, after, after_next;
    float first, second;
} Recursion;

typedef struct {
    Grid grid;
    const float *source;
    float *target;
    int length, height; /* length: samples in a row */
    Recursion terms;
} DericheColumns;

/* Keeps a decaying tail out of the subnormal numbers, on which the CPU is a hundred times slower. */
#define NOT_SUBNORMAL 1e-25F

/* The border repeats, so each direction starts in the state that a constant signal would leave. */
KERNEL_FN void deriche_sweep(const DericheColumns *args, int first, int count, bool backwards) {
    const Recursion terms = args->terms;
    const float near = backwards ? terms.after : terms.now, far = backwards ? terms.after_next : terms.before;
    const ptrdiff_t start = first + (backwards ? (ptrdiff_t)(args->height - 1) * args->length : 0);
    const ptrdiff_t stride = backwards ? -args->length : args->length;
    const float *__restrict__ source = args->source + start;
    float *__restrict__ target = args->target + start;
    float x1[COLUMN_RUN], x2[COLUMN_RUN], y1[COLUMN_RUN], y2[COLUMN_RUN];
    FOR_RUN(i, count, COLUMN_RUN) {
        x1[i] = x2[i] = source[i];
        y1[i] = y2[i] = source[i] * ((near + far) / (1 - terms.first - terms.second));
    }
    for (ptrdiff_t row = 0; row < args->height; row++) {
        prefetch_row(source, 4 * stride, row, args->height, 4 * count);
        prefetch_row(target, 4 * stride, row, args->height, 4 * count);
        FOR_RUN(i, count, COLUMN_RUN) {
            const float x = source[row * stride + i];
            const float fed = backwards ? near * x1[i] + far * x2[i] : near * x + far * x1[i];
            const float y = (fed + NOT_SUBNORMAL + terms.second * y2[i]) + terms.first * y1[i];
            target[row * stride + i] = backwards ? target[row * stride + i] + y : y;
            x2[i] = x1[i], x1[i] = x, y2[i] = y1[i], y1[i] = y;
        }
    }
}

KERNEL_FN void deriche_columns(const DericheColumns *args, char *unused, int cell, int row) {
    const int share = cell_share((size_t)args->length, cell, COLUMN_CELL);
    FOR_THREADS(number, divide_up(share, COLUMN_RUN)) {
        deriche_sweep(args, cell * COLUMN_CELL + number, share, false);
        deriche_sweep(args, cell * COLUMN_CELL + number, share, true);
    }
}
KERNEL_BLOCK(deriche_columns, DericheColumns, char, COLUMN_CELL)

typedef struct {
    Grid grid; /* tiles of the target */
    Image source;
    float *target;
} Transpose;

#ifndef __CUDACC__
enum { MOST_BUFFERED_CHANNELS = 3 };

/* Rows that are a power of two apart share a few places in the cache, and evict each other if they are read
 * by columns. So each is touched once, and the next tile's are asked for meanwhile. */
KERNEL_FN void transpose_through_buffer(const Transpose *args, int tile_x, int tile_y, int channels) {
    const ptrdiff_t across = (ptrdiff_t)args->source.width * channels,
                    down = (ptrdiff_t)args->source.height * channels;
    const int length = TRANSPOSE_TILE * channels;
    const float *source =
        (const float *)args->source.data + tile_x * across * TRANSPOSE_TILE + tile_y * length;
    float *target = args->target + tile_y * down * TRANSPOSE_TILE + tile_x * length;
    const bool streams = image_bytes(args->source) >= LEAST_STREAMED_BYTES;
    float tile[TRANSPOSE_TILE][TRANSPOSE_TILE * MOST_BUFFERED_CHANNELS];
    for (int y = 0; y < TRANSPOSE_TILE; y++) {
        prefetch(source + y * across, TRANSPOSE_TILE * across * (ptrdiff_t)sizeof(float),
                 length * (int)sizeof(float));
        __builtin_memcpy(tile[y], source + y * across, length * sizeof(float));
    }
    for (int x = 0; x < TRANSPOSE_TILE; x++) {
        float turned[TRANSPOSE_TILE * MOST_BUFFERED_CHANNELS];
        UNROLL
        for (int y = 0; y < TRANSPOSE_TILE; y++)
            __builtin_memcpy(turned + y * channels, &tile[y][x * channels], channels * sizeof(float));
        bytes_store(target + x * down, turned, length * (int)sizeof(float), streams);
    }
    if (streams)
        runs_flush();
}
#endif

KERNEL_FN void transpose_as(const Transpose *args, int tile_x, int tile_y, int channels) {
    const Image source = args->source;
    const int rows = cell_share((size_t)source.width, tile_y, TRANSPOSE_TILE);
    const int columns = cell_share((size_t)source.height, tile_x, TRANSPOSE_TILE);
#ifndef __CUDACC__
    if (rows == TRANSPOSE_TILE && columns == TRANSPOSE_TILE && channels <= MOST_BUFFERED_CHANNELS) {
        transpose_through_buffer(args, tile_x, tile_y, channels);
        return;
    }
#endif
    FOR_ROWS(row, rows)
        FOR_COLUMNS(column, columns) {
            const size_t x = (size_t)tile_x * TRANSPOSE_TILE + column,
                         y = (size_t)tile_y * TRANSPOSE_TILE + row;
            for (int i = 0; i < channels; i++)
                args->target[(y * source.height + x) * channels + i] =
                    ((const float *)source.data)[(x * source.width + y) * channels + i];
        }
}

KERNEL_FN void transpose_floats(const Transpose *args, char *unused, int x, int y) {
    if (args->source.channels == 1)
        transpose_as(args, x, y, 1);
    else if (args->source.channels == 2)
        transpose_as(args, x, y, 2);
    else if (args->source.channels == 3)
        transpose_as(args, x, y, 3);
    else
        transpose_as(args, x, y, args->source.channels);
}
KERNEL_BLOCK(transpose_floats, Transpose, char, 256)

/* ---- Integral images ---- */

typedef struct {
    Grid grid;
    Image source;
    float *along_rows; /* a pixel wider than the source */
    float *target;     /* a pixel wider and higher */
} Integral;

/* Running sums of `count` channels, at most 3, from `first` on. */
KERNEL_FN void integral_row(Image image, int y, int first, int count, float *__restrict__ target,
                            Depth depth) {
    const int channels = image.channels, length = image.width * channels;
    const char *__restrict__ source = (const char *)image.data + (size_t)y * length * depth_bytes(depth);
    double sums[3] = {0, 0, 0};
    int wholes[3] = {0, 0, 0}; /* a row of 16-bit samples stays below 2^31 */
    for (int i = 0; i < count; i++)
        target[first + i] = 0;
    for (ptrdiff_t at = first; at < length; at += channels) {
        UNROLL
        for (int i = 0; i < count; i++) {
            if (depth == DEPTH_F32)
                sums[i] += ((const float *)source)[at + i];
            else
                wholes[i] += depth == DEPTH_U8 ? ((const uint8_t *)source)[at + i]
                                               : ((const uint16_t *)source)[at + i];
            target[at + i + channels] = depth == DEPTH_F32 ? (float)sums[i] : (float)wholes[i];
        }
    }
}

KERNEL_FN void integral_rows(const Integral *args, char *unused, int cell, int row) {
    const Image source = args->source;
    FOR_THREADS(i, cell_share((size_t)source.height * (size_t)source.channels, cell, ROW_CELL)) {
        const int y = (cell * ROW_CELL + i) / source.channels,
                  channel = (cell * ROW_CELL + i) % source.channels;
        WITH_DEPTH(source.depth, integral_row, source, y, channel, 1,
                   args->along_rows + (size_t)y * (source.width + 1) * source.channels);
    }
}
KERNEL_BLOCK(integral_rows, Integral, char, ROW_CELL)

/* Both stages in one cell, a row at a time, which on the CPU keeps the row in cache. */
typedef struct {
    Grid grid;
    Image source;
    float *along_row;
    double *sums;
    float *target;
} IntegralInOrder;

#ifndef __CUDACC__
/* A row of 8-bit RGB with a pixel to a SIMD register, whose spare lane the next pixel covers. */
KERNEL_FN void integral_triples(const uint8_t *source, int width, float *target) {
    typedef int Wholes __attribute__((vector_size(4 * sizeof(int))));
    typedef float Floats __attribute__((vector_size(4 * sizeof(float))));
    Wholes sums = {0};
    for (int x = 0; x < width - 1; x++, source += 3, target += 3) {
        const Floats before = __builtin_convertvector(sums, Floats);
        __builtin_memcpy(target, &before, sizeof before);
        sums += (Wholes){source[0], source[1], source[2], source[3]};
    }
    for (int i = 0; i < 3; i++)
        target[i] = (float)sums[i], target[3 + i] = (float)(sums[i] + source[i]);
}
#endif

KERNEL_FN void integral_in_order(const IntegralInOrder *args, char *unused, int cell, int row) {
    const Image source = args->source;
    const int length = (source.width + 1) * source.channels;
    FOR_THREADS(i, length)
        args->sums[i] = args->target[i] = 0;
    for (int y = 0; y < source.height; y++) {
#ifndef __CUDACC__
        if (source.channels == 3 && source.depth == DEPTH_U8)
            integral_triples((const uint8_t *)source.data + (size_t)y * (size_t)(length - 3), source.width,
                             args->along_row);
        else
#endif
            if (source.channels == 3 && block_leader())
            WITH_DEPTH(source.depth, integral_row, source, y, 0, 3, args->along_row);
        FOR_THREADS(channel, source.channels == 3 ? 0 : source.channels)
            WITH_DEPTH(source.depth, integral_row, source, y, channel, 1, args->along_row);
        block_sync();
        float *target = args->target + (size_t)(y + 1) * (size_t)length;
        SIMD_LOOP()
        FOR_THREADS(i, length)
            target[i] = (float)(args->sums[i] += args->along_row[i]);
        block_sync();
    }
}
KERNEL_BLOCK(integral_in_order, IntegralInOrder, char, ROW_CELL)

KERNEL_FN void integral_columns(const Integral *args, char *unused, int cell, int row) {
    const ptrdiff_t length = (ptrdiff_t)(args->source.width + 1) * args->source.channels;
    const int share = cell_share((size_t)length, cell, COLUMN_CELL);
    FOR_THREADS(number, divide_up(share, COLUMN_RUN)) {
        const float *__restrict__ source = args->along_rows + (cell * COLUMN_CELL + number);
        float *__restrict__ target = args->target + (cell * COLUMN_CELL + number);
        double sums[COLUMN_RUN];
        FOR_RUN(i, share, COLUMN_RUN)
            sums[i] = target[i] = 0;
        for (ptrdiff_t y = 0; y < args->source.height; y++) {
            prefetch_row(source, 4 * length, y, args->source.height, 4 * share);

            FOR_RUN(i, share, COLUMN_RUN)
                target[(y + 1) * length + i] = (float)(sums[i] += source[y * length + i]);
        }
    }
}
KERNEL_BLOCK(integral_columns, Integral, char, COLUMN_CELL)

/* ---- The exact Euclidean distance transform (Felzenszwalb and Huttenlocher) ---- */

enum { NO_ZERO_IN_COLUMN = UINT16_MAX };

typedef struct {
    Grid grid;
    Image source;
    uint16_t *vertical; /* the distance to the nearest zero in the pixel's column */
    uint16_t *hulls;    /* for each row, the columns whose parabolas form its lower envelope */
    float *target;
} Distance;

KERNEL_FN void distance_columns(const Distance *args, char *unused, int cell, int row) {
    const ptrdiff_t width = args->source.width;
    const int share = cell_share((size_t)width, cell, COLUMN_CELL);
    FOR_THREADS(number, divide_up(share, COLUMN_RUN)) {
        const uint8_t *__restrict__ source =
            (const uint8_t *)args->source.data + (cell * COLUMN_CELL + number);
        uint16_t *__restrict__ vertical = args->vertical + (cell * COLUMN_CELL + number);
        uint16_t last[COLUMN_RUN];
        FOR_RUN(i, share, COLUMN_RUN)
            last[i] = NO_ZERO_IN_COLUMN;
        for (ptrdiff_t y = 0; y < args->source.height; y++) {
            prefetch_row(source, width, y, args->source.height, share);
            FOR_RUN(i, share, COLUMN_RUN)
                vertical[y * width + i] = last[i] =
                    (uint16_t)(source[y * width + i] ? min_i(last[i] + 1, NO_ZERO_IN_COLUMN) : 0);
        }
        for (ptrdiff_t y = args->source.height - 2; y >= 0; y--) {
            FOR_RUN(i, share, COLUMN_RUN)
                vertical[y * width + i] = last[i] = (uint16_t)min_i(last[i] + 1, vertical[y * width + i]);
        }
    }
}
KERNEL_BLOCK(distance_columns, Distance, char, COLUMN_CELL)

/* The squared distance from column `x` of the row to the nearest zero in `column`. */
KERNEL_FN int64_t parabola_at(const uint16_t *vertical, int column, int x) {
    return (int64_t)vertical[column] * vertical[column] + (int64_t)(x - column) * (x - column);
}

/* Whether the middle one of three parabolas is nowhere the lowest. */
KERNEL_FN bool parabola_hidden(const uint16_t *vertical, int left, int middle, int right) {
    const int64_t height = parabola_at(vertical, middle, 0);
    return (height - parabola_at(vertical, left, 0)) * (right - middle) >=
           (parabola_at(vertical, right, 0) - height) * (middle - left);
}

KERNEL_FN void distance_rows(const Distance *args, char *unused, int cell, int row) {
    const int width = args->source.width;
    FOR_THREADS(i, cell_share((size_t)args->source.height, cell, ROW_CELL)) {
        const size_t first = (size_t)(cell * ROW_CELL + i) * (size_t)width;
        const uint16_t *vertical = args->vertical + first;
        uint16_t *hull = args->hulls + first;
        int count = 0;
        for (int x = 0; x < width; x++) {
            if (vertical[x] == NO_ZERO_IN_COLUMN)
                continue;
            while (count >= 2 && parabola_hidden(vertical, hull[count - 2], hull[count - 1], x))
                count--;
            hull[count++] = (uint16_t)x;
        }
        for (int x = 0, at = 0; x < width; x++) {
            while (at + 1 < count &&
                   parabola_at(vertical, hull[at + 1], x) <= parabola_at(vertical, hull[at], x))
                at++;
            args->target[first + x] = count > 0 ? sqrtf((float)parabola_at(vertical, hull[at], x)) : INFINITY;
        }
    }
}
KERNEL_BLOCK(distance_rows, Distance, char, ROW_CELL)
