/* Turns each KERNEL_* line into loops for the CPU. The Makefile puts this file before each kernel header. */
#pragma once

#include "gpu/cpu/clones.h"

#define CPU_REGISTER(name, Args, by_rows) \
    _Static_assert(offsetof(Args, grid) == 0, "the grid comes first"); \
    GpuKernel name##_kernel = {#name, sizeof(Args), name##_parts, by_rows, NULL, NULL}; \
    __attribute__((constructor)) static void name##_register(void) { \
        gpu_register_kernel(&name##_kernel); \
    }

/* The drivers copy the arguments, which shows the compiler that no store can change them. */
#define KERNEL_MAP(name, Args) \
    CPU_CLONES static void name##_parts(const void *item, int first, int last) { \
        const Args args = *(const Args *)item; \
        const Grid grid = args.grid; \
        for (int y = first; y < last; y++) { \
            const bool has_interior = \
                y >= grid.margin && y < grid.height - grid.margin && grid.width > 2 * grid.margin; \
            const int left = has_interior ? grid.margin : 0, \
                      right = has_interior ? grid.width - grid.margin : 0; \
            for (int i = 0; i < grid.width - (right - left); i++) \
                name(&args, i < left ? i : i + right - left, y, true); \
            SIMD_LOOP() \
            for (int x = left; x < right; x++) \
                name(&args, x, y, false); \
        } \
    } \
    CPU_REGISTER(name, Args, true)

#define KERNEL_TEAM(name, Args) \
    CPU_CLONES static void name##_parts(const void *item, int first, int last) { \
        const Args args = *(const Args *)item; \
        for (int cell = first; cell < last; cell++) \
            name(&args, cell % args.grid.width, cell / args.grid.width); \
    } \
    CPU_REGISTER(name, Args, false)

#define KERNEL_BLOCK(name, Args, Shared, threads) \
    CPU_CLONES static void name##_parts(const void *item, int first, int last) { \
        const Args args = *(const Args *)item; \
        _Alignas(64) Shared shared; \
        for (int cell = first; cell < last; cell++) \
            name(&args, &shared, cell % args.grid.width, cell / args.grid.width); \
    } \
    CPU_REGISTER(name, Args, false)

#include "gpu/device.h"
