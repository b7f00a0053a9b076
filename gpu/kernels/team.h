/* What a KERNEL_TEAM function is written in. A `Lanes` value holds one float for each of eight lanes: a SIMD
 * register on the CPU, the thread's own float on the GPU. Arithmetic operators work on it, also with plain
 * floats. Branch only on plain values, which are the same in all lanes, and store under `if (team_leader())`.
 */
#pragma once

#include "gpu/kernel.h"

enum { TEAM_LANES = 8 };

#ifdef __CUDACC__

typedef float Lanes;

KERNEL_FN bool team_leader(void) {
    return threadIdx.x % TEAM_LANES == 0;
}

KERNEL_FN Lanes lanes_of(float value) {
    return value;
}

KERNEL_FN Lanes lanes_load(const float *first) {
    return first[threadIdx.x % TEAM_LANES];
}

KERNEL_FN void lanes_store(float *first, Lanes lanes) {
    first[threadIdx.x % TEAM_LANES] = lanes;
}

KERNEL_FN void lanes_scatter(float *first, int stride, Lanes lanes) {
    first[threadIdx.x % TEAM_LANES * stride] = lanes;
}

KERNEL_FN Lanes lanes_min(Lanes a, Lanes b) {
    return min_f(a, b);
}

KERNEL_FN Lanes lanes_max(Lanes a, Lanes b) {
    return max_f(a, b);
}

KERNEL_FN Lanes lanes_first(Lanes lanes, int count) {
    return (int)(threadIdx.x % TEAM_LANES) < count ? lanes : 0;
}

KERNEL_FN Lanes lanes_abs(Lanes lanes) {
    return fabsf(lanes);
}

KERNEL_FN Lanes lanes_unless_nan(Lanes test, Lanes lanes) {
    return isnan(test) ? 0 : lanes;
}

KERNEL_FN float lanes_sum(Lanes lanes) {
    const unsigned team = 0xffU << (threadIdx.x & 24);
    for (int distance = TEAM_LANES / 2; distance > 0; distance /= 2)
        lanes += __shfl_xor_sync(team, lanes, distance);
    return lanes;
}

#else

typedef float Lanes __attribute__((vector_size(TEAM_LANES * sizeof(float))));
typedef int32_t LaneBits __attribute__((vector_size(sizeof(Lanes))));

KERNEL_FN bool team_leader(void) {
    return true;
}

KERNEL_FN Lanes lanes_of(float value) {
    return (Lanes){value, value, value, value, value, value, value, value};
}

/* Lane i gets first[i]. */
KERNEL_FN Lanes lanes_load(const float *first) {
    Lanes lanes;
    __builtin_memcpy(&lanes, first, sizeof lanes);
    return lanes;
}

KERNEL_FN void lanes_store(float *first, Lanes lanes) {
    __builtin_memcpy(first, &lanes, sizeof lanes);
}

/* Lane i goes to first[i * stride]. */
KERNEL_FN void lanes_scatter(float *first, int stride, Lanes lanes) {
    UNROLL
    for (int i = 0; i < TEAM_LANES; i++)
        first[i * stride] = lanes[i];
}

KERNEL_FN Lanes lanes_min(Lanes a, Lanes b) {
    return (Lanes)(((LaneBits)a & (a < b)) | ((LaneBits)b & ~(a < b)));
}

KERNEL_FN Lanes lanes_max(Lanes a, Lanes b) {
    return (Lanes)(((LaneBits)a & (a > b)) | ((LaneBits)b & ~(a > b)));
}

/* Keeps the first `count` lanes and clears the others. */
KERNEL_FN Lanes lanes_first(Lanes lanes, int count) {
    return (Lanes)((LaneBits)lanes & ((LaneBits){0, 1, 2, 3, 4, 5, 6, 7} < count));
}

KERNEL_FN Lanes lanes_abs(Lanes lanes) {
    return (Lanes)((LaneBits)lanes & INT32_MAX);
}

/* `lanes`, with zero in each lane where `test` is NaN. */
KERNEL_FN Lanes lanes_unless_nan(Lanes test, Lanes lanes) {
    return (Lanes)((LaneBits)lanes & (test == test)); // NOLINT(misc-redundant-expression)
}

/* Adds in the order of the GPU's butterfly, so that the back ends agree bit for bit. */
KERNEL_FN float lanes_sum(Lanes lanes) {
    lanes += __builtin_shufflevector(lanes, lanes, 4, 5, 6, 7, 0, 1, 2, 3);
    lanes += __builtin_shufflevector(lanes, lanes, 2, 3, 0, 1, 6, 7, 4, 5);
    return lanes[0] + lanes[1];
}

#endif
