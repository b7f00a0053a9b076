/* Two aligned planes in one picture: the first in magenta and the second in green, so that what agrees is
 * grey. */
#pragma once

#include "gpu/kernels/block.h"
#include "gpu/kernels/image/sampling.h"

typedef struct {
    float mean, deviation;
} Tone;

typedef struct {
    Grid grid; /* 2 x 1 */
    MaskedPlane planes[2];
    Tone *tones;
} MeasureTones;

/* Each plane's tone where both have data. */
KERNEL_FN void measure_tones(const MeasureTones *args, char *unused, int which, int row) {
    const MaskedPlane plane = args->planes[which];
    const float *other = args->planes[1 - which].data;
    double count = 0, sum = 0, squares = 0;
    FOR_THREADS(i, plane.width * plane.height) {
        const double value = plane.data[i];
        if (is_number(plane.data[i] + other[i]))
            count += 1, sum += value, squares += value * value;
    }
    count = fmax(block_sum_f64(count), 1.0);
    const double mean = block_sum_f64(sum) / count, variance = block_sum_f64(squares) / count - mean * mean;
    const Tone tone = {(float)mean, (float)sqrt(fmax(variance, 0.0))};
    if (block_leader())
        args->tones[which] = tone;
}
KERNEL_BLOCK(measure_tones, MeasureTones, char, 1024)

typedef struct {
    Grid grid;
    const float *planes[2];
    const Tone *tones;
    uint8_t *rgb;
} DrawOverlay;

KERNEL_FN uint8_t toned(float value, Tone tone) {
    const float middle = 128, per_deviation = 45;
    return round_to_u8(middle + per_deviation * (value - tone.mean) / tone.deviation);
}

KERNEL_FN void draw_overlay(const DrawOverlay *args, int x, int y, bool edge) {
    const size_t pixel = (size_t)y * (size_t)args->grid.width + (size_t)x;
    args->rgb[3 * pixel] = args->rgb[3 * pixel + 2] = toned(args->planes[0][pixel], args->tones[0]);
    args->rgb[3 * pixel + 1] = toned(args->planes[1][pixel], args->tones[1]);
}
KERNEL_MAP(draw_overlay, DrawOverlay)
