/* What a KERNEL_BLOCK function is written in. On the GPU every thread of a block runs the function and takes
 * its share of each FOR_* loop. On the CPU one thread runs it and takes every iteration.
 *
 * So that both agree: code outside the loops computes the same values in every thread and stores only under
 * `if (block_leader())`; a block_sync() stands between a write and another iteration's read or write of the
 * same place; and every thread reaches each block_sync() and each reduction.
 */
#pragma once

#include "gpu/kernel.h"

#ifdef __CUDACC__

#define FOR_THREADS(i, count) for (int i = threadIdx.x; i < (count); i += blockDim.x)
#define FOR_ROWS(y, height) for (int y = threadIdx.x / 32; y < (height); y += blockDim.x / 32)
#define FOR_COLUMNS(i, width) for (int i = threadIdx.x % 32; i < (width); i += 32)

KERNEL_FN bool block_leader(void) {
    return threadIdx.x == 0;
}

KERNEL_FN void block_sync(void) {
    __syncthreads();
}

KERNEL_FN void shared_add(int *counter, int amount) {
    atomicAdd(counter, amount);
}

KERNEL_FN int global_add(int *counter, int amount) {
    return atomicAdd(counter, amount);
}

/* Combines in a fixed order, so floating-point results repeat from run to run. */
#define BLOCK_REDUCTION(name, Type, combined) \
    KERNEL_FN Type name(Type a) { \
        __shared__ Type of_warp[32]; \
        for (int distance = 16; distance > 0; distance /= 2) { \
            const Type b = __shfl_xor_sync(0xffffffff, a, distance); \
            a = combined; \
        } \
        __syncthreads(); \
        if (threadIdx.x % 32 == 0) \
            of_warp[threadIdx.x / 32] = a; \
        __syncthreads(); \
        a = of_warp[0]; \
        for (int warp = 1; warp < blockDim.x / 32; warp++) { \
            const Type b = of_warp[warp]; \
            a = combined; \
        } \
        return a; \
    }

#else

#define FOR_THREADS(i, count) for (int i = 0; i < (count); i++)
/* For two dimensions, nest FOR_COLUMNS in FOR_ROWS: on the GPU a warp takes a row. */
#define FOR_ROWS(y, height) FOR_THREADS(y, height)
#define FOR_COLUMNS(x, width) FOR_THREADS(x, width)

KERNEL_FN bool block_leader(void) {
    return true;
}

KERNEL_FN void block_sync(void) {
}

/* Adds to a counter that only this block touches. */
KERNEL_FN void shared_add(int *counter, int amount) {
    *counter += amount;
}

/* Adds to a counter that other cells touch too, and returns what it held. */
KERNEL_FN int global_add(int *counter, int amount) { // NOLINT(readability-non-const-parameter)
    return __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

#define BLOCK_REDUCTION(name, Type, combined) \
    KERNEL_FN Type name(Type a) { \
        return a; \
    }

#endif

/* Each takes a thread's partial result, acts as a block_sync(), and gives every thread the whole block's.
 * Floating-point sums differ between the back ends by rounding; the others are exact. */
BLOCK_REDUCTION(block_sum_i32, int, a + b)
BLOCK_REDUCTION(block_sum_i64, int64_t, a + b)
BLOCK_REDUCTION(block_sum_f32, float, a + b)
BLOCK_REDUCTION(block_sum_f64, double, a + b)
BLOCK_REDUCTION(block_min_i32, int, min_i(a, b))
BLOCK_REDUCTION(block_max_i32, int, max_i(a, b))
BLOCK_REDUCTION(block_min_f32, float, min_f(a, b))
BLOCK_REDUCTION(block_max_f32, float, max_f(a, b))
BLOCK_REDUCTION(block_min_u64, uint64_t, a < b ? a : b)

typedef union {
    float value;
    uint32_t bits;
} FloatBits;

/* A key that sorts by `cost`, then by `index`: block_min_u64 of such keys is an arg-min with stable ties. */
KERNEL_FN uint64_t rank_key(float cost, int index) {
    const FloatBits pun = {cost};
    const uint32_t ordered = pun.bits >> 31 ? ~pun.bits : pun.bits | 0x80000000U;
    return (uint64_t)ordered << 32 | (uint32_t)index;
}

KERNEL_FN uint64_t lesser_key(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

KERNEL_FN int rank_key_index(uint64_t key) {
    return (int)(uint32_t)key;
}

KERNEL_FN float rank_key_cost(uint64_t key) {
    const uint32_t ordered = (uint32_t)(key >> 32);
    FloatBits pun;
    pun.bits = ordered >> 31 ? ordered & 0x7fffffffU : ~ordered;
    return pun.value;
}
