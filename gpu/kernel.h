/* The language of kernels. A kernel is an argument struct, an inline function and one KERNEL_* line, in a
 * header under gpu/kernels. gcc compiles that header with cpu/drivers.h and nvcc with cuda/drivers.cuh; to
 * all other code the KERNEL_* line is a declaration. A header with such a line never includes another that
 * has one.
 *
 * The struct begins with `Grid grid`, whose cells may run in any order and at the same time.
 *
 *   KERNEL_MAP(name, Args)     void name(const Args *, int x, int y, bool edge)
 *       A cell is a pixel. `edge` is a constant, false only at least grid.margin cells from every side.
 *   KERNEL_TEAM(name, Args)    void name(const Args *, int x, int y)
 *       A cell belongs to eight lanes that move in step: see kernels/team.h.
 *   KERNEL_BLOCK(name, Args, Shared, threads)    void name(const Args *, Shared *, int x, int y)
 *       A cell belongs to a block of threads with uninitialised shared memory: see kernels/block.h.
 */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int width, height;
    int margin;
} Grid;

#ifdef __CUDACC__
#define KERNEL_FN static __device__ __forceinline__
#define KERNEL_TABLE static __device__ const
#define UNROLL _Pragma("unroll")
#define SIMD_LOOP(...)
#else
#define KERNEL_FN static inline __attribute__((always_inline, unused))
#define KERNEL_TABLE static const __attribute__((unused))
#define UNROLL _Pragma("GCC unroll 64")
#define KERNEL_PRAGMA(...) _Pragma(#__VA_ARGS__)
/* Declares the next loop's iterations independent. Takes OpenMP clauses, such as reduction(+ : sum). */
#define SIMD_LOOP(...) KERNEL_PRAGMA(omp simd __VA_ARGS__)
#endif

typedef struct GpuKernel {
    const char *name;
    size_t args_bytes;
    /* The CPU driver: runs parts [first, last) of one grid. A part is a row of a map, or else a cell. */
    void (*run_parts)(const void *args, int first, int last);
    bool parts_are_rows;
    const void *device_driver; /* set when the CUDA module is loaded */
    struct GpuKernel *next;
} GpuKernel;

#ifndef KERNEL_MAP
#define KERNEL_MAP(name, Args) \
    typedef Args name##_args; \
    extern GpuKernel name##_kernel;
#define KERNEL_TEAM(name, Args) KERNEL_MAP(name, Args)
#define KERNEL_BLOCK(name, Args, Shared, threads) KERNEL_MAP(name, Args)
#endif

/* Comparisons rather than fminf, which gcc will not vectorise. With a NaN in `a`, the result is `b`. */
KERNEL_FN float min_f(float a, float b) {
    return a < b ? a : b;
}

KERNEL_FN float max_f(float a, float b) {
    return a > b ? a : b;
}

/* NaN becomes `low`, so a clamped coordinate is always safe to index with. */
KERNEL_FN float clamp_f(float value, float low, float high) {
    return min_f(max_f(value, low), high);
}

KERNEL_FN int min_i(int a, int b) {
    return a < b ? a : b;
}

KERNEL_FN int max_i(int a, int b) {
    return a > b ? a : b;
}

KERNEL_FN int clamp_i(int value, int low, int high) {
    return min_i(max_i(value, low), high);
}

KERNEL_FN int divide_up(int value, int divisor) {
    return (value + divisor - 1) / divisor;
}

/* Mirrors an index about the centres of the end pixels (2 1 | 0 1 2 3 | 2 1), OpenCV's default border. */
KERNEL_FN int reflect_index(int index, int size) {
    const int period = max_i(2 * size - 2, 1);
    const int folded = (index < 0 ? -index : index) % period;
    return folded < size ? folded : period - folded;
}
