/* The table of kernel tests. A case makes random inputs and outputs, and runs steps on trial_stream():
 *
 *     KERNEL_CASE(halve, 0) {
 *         const Image source = trial_image(trial, 1, DEPTH_F32);
 *         float *target = TRIAL_OUTPUT(trial, float, image_pixels(source));
 *         GPU_RUN(trial_stream(trial), halve, {source.width, source.height}, source.data, target);
 *     }
 *
 * The runner calls it with many seeds, and checks that every output is written, that a batch gives what each
 * member gives alone, and that CUDA gives what the CPU gives, to within `tolerance` of the largest value. It
 * also fails if some kernel is run by no case.
 */
#pragma once

#include "gpu/stream.h"

typedef struct Trial Trial;

typedef struct KernelCase {
    const char *name;
    void (*run)(Trial *trial);
    double tolerance; /* for float outputs; all others must be equal */
    bool waits;       /* it calls gpu_wait, or a job's `run`, so it cannot be part of a batch */
    struct KernelCase *next;
} KernelCase;

void trial_register(KernelCase *test);

#define REGISTERED_CASE(name, tolerance, waits) \
    static void case_##name(Trial *trial); \
    __attribute__((constructor)) static void register_##name(void) { \
        static KernelCase test = {#name, case_##name, tolerance, waits, NULL}; \
        trial_register(&test); \
    } \
    static void case_##name(Trial *trial)
#define KERNEL_CASE(name, tolerance) REGISTERED_CASE(name, tolerance, false)
#define WAITING_CASE(name, tolerance) REGISTERED_CASE(name, tolerance, true)

GpuStream *trial_stream(const Trial *trial);

/* Uniform in [low, high]. */
int trial_int(Trial *trial, int low, int high);
float trial_float(Trial *trial, float low, float high);

/* In [low, high], and often at an end of that range or beside a power of two. */
int trial_size(Trial *trial, int low, int high);

/* Zeroed host memory that lasts until the trial has been checked. */
void *trial_host(Trial *trial, size_t bytes);

/* Random inputs in device memory. An image has an awkward size of up to 150 x 150. */
const float *trial_floats(Trial *trial, size_t count, float low, float high);
Image trial_noise(Trial *trial, int width, int height, int channels, Depth depth);
Image trial_image(Trial *trial, int channels, Depth depth);

/* An 8-bit view of a smooth random scene whose top-left pixel is at (x, y). Equal `scene`s are one scene. */
Image trial_scene(Trial *trial, int scene, int width, int height, int channels, float x, float y);

/* Poisoned device memory that the runner compares when the case's steps have run. */
void *trial_output(Trial *trial, size_t bytes, bool floats);
#define TRIAL_OUTPUT(trial, Type, count) \
    ((Type *)trial_output(trial, sizeof(Type) * (size_t)(count), \
                          _Generic((Type){0}, float \
                                   : true, default \
                                   : false)))

/* Adds device memory that steps have already filled, or host memory, to what the runner compares. */
void trial_check_device(Trial *trial, const void *device, size_t bytes, bool floats);
void trial_check_host(Trial *trial, const void *host, size_t bytes, bool floats);
