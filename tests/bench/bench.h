/* Times models without HTTP, from inputs that are already on the device:
 *
 *     bench-kernels [--device cpu|cuda] [--profile] [--seconds S] [NAME_PATTERN...]
 *
 * A BENCHMARK prepares its inputs, then calls bench_time for each figure. */
#pragma once

#include "gpu/stream.h"

typedef struct Benchmark {
    const char *name;
    void (*run)(GpuStream *stream);
    struct Benchmark *next;
} Benchmark;

void bench_register(Benchmark *benchmark);

#define BENCHMARK(name) \
    static void bench_##name(GpuStream *stream); \
    __attribute__((constructor)) static void register_##name(void) { \
        static Benchmark benchmark = {#name, bench_##name, NULL}; \
        bench_register(&benchmark); \
    } \
    static void bench_##name(GpuStream *stream)

/* Warms up, then repeats `work` and gpu_wait, and prints the median wall time divided by `items`. */
void bench_time(GpuStream *stream, void (*work)(GpuStream *stream, void *context), void *context, int items,
                const char *label, ...) __attribute__((format(printf, 5, 6)));

/* As trial_scene, but kept on the device until the benchmark ends. */
Image bench_scene(GpuStream *stream, int scene, int width, int height, int channels, float x, float y);

/* Copies host memory to the device, until the benchmark ends. */
void *bench_keep(GpuStream *stream, const void *host, size_t bytes);
