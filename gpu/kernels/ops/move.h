/* Moving samples without changing them. */
#pragma once

#include "gpu/kernels/ops/run.h"

enum { PLANES_CELL = 4096 };

/* Copies `count` units in each row. All distances are in bytes, and may be negative. */
typedef struct {
    Grid grid; /* a cell is a row */
    const uint8_t *source;
    uint8_t *target;
    ptrdiff_t source_row, target_row;
    int source_step, target_step;
    int unit, count;
} MoveUnits;

KERNEL_FN void move_as(const uint8_t *__restrict__ source, uint8_t *__restrict__ target, int count, int unit,
                       int source_step, int target_step) {
    FOR_THREADS(x, count)
        for (int i = 0; i < unit; i++)
            target[(ptrdiff_t)x * target_step + i] = source[(ptrdiff_t)x * source_step + i];
}

KERNEL_FN void move_stretch(const uint8_t *source, uint8_t *target, int bytes) {
#ifdef __CUDACC__
    const int runs = ((uintptr_t)source | (uintptr_t)target) % RUN_BYTES == 0 ? bytes / RUN_BYTES : 0;
    FOR_THREADS(i, runs)
        ((uint4 *)target)[i] = ((const uint4 *)source)[i];
    move_as(source + runs * RUN_BYTES, target + runs * RUN_BYTES, bytes - runs * RUN_BYTES, 1, 1, 1);
#else
    __builtin_memcpy(target, source, (size_t)bytes);
#endif
}

/* The CPU does not vectorise a mirror of three bytes, but may shuffle five pixels in a register: the next
 * five cover its spare byte. */
KERNEL_FN void mirror_triples(const uint8_t *source, uint8_t *target, int count) {
#ifdef __CUDACC__
    const int runs = ((uintptr_t)(source + 3) | (uintptr_t)target) % RUN_BYTES == 0 ? count / RUN_BYTES : 0;
    FOR_THREADS(number, runs) {
        Pack forwards[3 * RUN_PACKS], backwards[3 * RUN_PACKS] = {0};
        FOR_ALL(part, 3)
            run_load_whole(forwards + part * RUN_PACKS, source + 3 + (part - 3 * (number + 1)) * RUN_BYTES);
        FOR_ALL(i, 3 * RUN_BYTES)
            run_set_byte(backwards, i, run_byte(forwards, 3 * (RUN_BYTES - 1 - i / 3) + i % 3));
        FOR_ALL(part, 3)
            run_store_whole(target + (3 * number + part) * RUN_BYTES, backwards + part * RUN_PACKS);
    }
    move_as(source - 3 * RUN_BYTES * runs, target + 3 * RUN_BYTES * runs, count - RUN_BYTES * runs, 3, -3, 3);
#else
    typedef uint8_t Bytes16 __attribute__((vector_size(16)));
    ptrdiff_t x = 0;
#pragma GCC unroll 4
    for (; x + 6 <= count; x += 5) {
        prefetch(source, 3 * x + 3,
                 1); /* the next row, since the hardware is slow to follow a walk backwards */
        Bytes16 in;
        __builtin_memcpy(&in, source - 3 * (x + 4) - 1, sizeof in);
        const Bytes16 out = {in[13], in[14], in[15], in[10], in[11], in[12], in[7], in[8],
                             in[9],  in[4],  in[5],  in[6],  in[1],  in[2],  in[3], in[0]};
        __builtin_memcpy(target + 3 * x, &out, sizeof out);
    }
    move_as(source - 3 * x, target + 3 * x, count - (int)x, 3, -3, 3);
#endif
}

/* The common layouts are spelt out, because the CPU vectorises only one that is known when it is compiled. */
KERNEL_FN void move_units(const MoveUnits *args, char *unused, int x, int y) {
    const uint8_t *source = args->source + y * args->source_row;
    uint8_t *target = args->target + y * args->target_row;
    const int unit = args->unit, count = args->count,
              step = args->target_step == unit ? args->source_step : 0;
    if (step == unit)
        move_stretch(source, target, count * unit);
    else if (unit == 3 && step == -3)
        mirror_triples(source, target, count);
    else if (unit == 4 && step == -4)
        move_as(source, target, count, 4, -4, 4);
    else if (unit == 1 && step == -1)
        move_as(source, target, count, 1, -1, 1);
    else if (unit == 1 && step == 3)
        move_as(source, target, count, 1, 3, 1);
    else
        move_as(source, target, count, unit, args->source_step, args->target_step);
}
KERNEL_BLOCK(move_units, MoveUnits, char, 128)

/* 8-bit RGB to three planes, or back. */
typedef struct {
    Grid grid; /* a cell is PLANES_CELL pixels */
    const uint8_t *source;
    uint8_t *target;
    size_t pixels;
    bool merge;
} Planes;

KERNEL_FN void planes_as(const Planes *args, size_t first, int count, bool merge) {
    Pack mixed[3 * RUN_PACKS], planes[3][RUN_PACKS];
    UNROLL
    for (int part = 0; part < 3; part++) {
        if (merge)
            run_load(planes[part], args->source + part * args->pixels + first, count);
        else
            run_load(mixed + part * RUN_PACKS, args->source + 3 * first + part * RUN_BYTES,
                     3 * count - part * RUN_BYTES);
    }
    FOR_ALL(i, RUN_BYTES) {
        UNROLL
        for (int part = 0; part < 3; part++) {
            if (merge)
                run_set_byte(mixed, 3 * i + part, run_byte(planes[part], i));
            else
                run_set_byte(planes[part], i, run_byte(mixed, 3 * i + part));
        }
    }
    UNROLL
    for (int part = 0; part < 3; part++) {
        if (merge)
            run_store(args->target + 3 * first + part * RUN_BYTES, mixed + part * RUN_PACKS,
                      3 * count - part * RUN_BYTES);
        else
            run_store(args->target + part * args->pixels + first, planes[part], count);
    }
}

KERNEL_FN void move_planes(const Planes *args, char *unused, int cell, int row) {
    const int share = cell_share(args->pixels, cell, PLANES_CELL);
    FOR_THREADS(number, divide_up(share, RUN_BYTES)) {
        const size_t first = (size_t)cell * PLANES_CELL + (size_t)number * RUN_BYTES;
        if (args->merge)
            planes_as(args, first, share - number * RUN_BYTES, true);
        else
            planes_as(args, first, share - number * RUN_BYTES, false);
    }
}
KERNEL_BLOCK(move_planes, Planes, char, 256)
