/* Between the FFT libraries' results and whole images. */
#pragma once

#include "gpu/kernel.h"

typedef struct {
    Grid grid;
    const float *source;
    float *target;
    float scale;
} Spectrum;

/* A real image's transform has only the left half of its columns. The rest are conjugates of those. */
KERNEL_FN void spectrum_complete(const Spectrum *args, int x, int y, bool edge) {
    const int width = args->grid.width, kept = width / 2 + 1;
    const size_t from =
        x < kept ? (size_t)y * kept + x : (size_t)(y ? args->grid.height - y : 0) * kept + width - x;
    const size_t to = (size_t)y * width + x;
    args->target[2 * to] = args->source[2 * from];
    args->target[2 * to + 1] = (x < kept ? 1.0F : -1.0F) * args->source[2 * from + 1];
}
KERNEL_MAP(spectrum_complete, Spectrum)

KERNEL_FN void spectrum_real_part(const Spectrum *args, int x, int y, bool edge) {
    const size_t pixel = (size_t)y * args->grid.width + x;
    args->target[pixel] = args->scale * args->source[2 * pixel];
}
KERNEL_MAP(spectrum_real_part, Spectrum)

/* The grid is twice as wide as the image. */
KERNEL_FN void spectrum_scale(const Spectrum *args, int x, int y, bool edge) {
    const size_t sample = (size_t)y * args->grid.width + x;
    args->target[sample] = args->scale * args->source[sample];
}
KERNEL_MAP(spectrum_scale, Spectrum)
