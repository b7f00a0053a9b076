/* A correlation filter over CHANNELS features, in the frequency domain.
 *
 * Channel c and channel c + 16 travel as one complex plane. The real part of the planes' summed correlation
 * is then the filter's response, and a real correction applies to both halves alike, so they are never
 * unpacked. */
#pragma once

#include "gpu/kernels/team.h"
#include "gpu/kernels/track/view.h"

enum { FILTER_SIDE = 21, FILTER_FLOATS = FILTER_SIDE * FILTER_SIDE * CHANNELS, PLANES = CHANNELS / 2 };

typedef struct {
    float re[MAP_CELLS], im[MAP_CELLS]; /* the sum over planes of features x conjugate filter */
    float power[MAP_CELLS];             /* of the features */
} Product;

typedef struct {
    Grid grid;
    const float *features, *filter; /* spectra */
    Product *product;
} FilterApply;

KERNEL_FN void filter_apply(const FilterApply *args, int x, int y) {
    const int frequency = y * MAP_SIDE + x;
    Lanes re = lanes_of(0), im = re, power = re;
    UNROLL
    for (int plane = 0; plane < PLANES; plane += TEAM_LANES) {
        const float *feature = args->features + frequency * CHANNELS + plane,
                    *filter = args->filter + frequency * CHANNELS + plane;
        const Lanes a = lanes_load(feature), b = lanes_load(feature + PLANES), c = lanes_load(filter),
                    d = lanes_load(filter + PLANES);
        re += a * c + b * d;
        im += b * c - a * d;
        power += a * a + b * b;
    }
    const float sums[3] = {lanes_sum(re), lanes_sum(im), lanes_sum(power)};
    if (team_leader()) {
        args->product->re[frequency] = sums[0];
        args->product->im[frequency] = sums[1];
        args->product->power[frequency] = sums[2];
    }
}
KERNEL_TEAM(filter_apply, FilterApply)

/* The spectrum of the wanted response, a Gaussian, as the product of a row and a column. */
typedef struct {
    float re[2][MAP_SIDE], im[2][MAP_SIDE];
} Label;

typedef struct {
    Grid grid;
    const float *features; /* their spectrum */
    const Product *product;
    const Label *label;
    float keep;    /* what the filter will be multiplied by before it is corrected */
    float inertia; /* resists change, in units of the features' power */
    float *correction;
} FilterCorrect;

/* At each frequency, the least change to the filter that would make its response the label. */
KERNEL_FN void filter_correct(const FilterCorrect *args, int x, int y) {
    const int here = y * MAP_SIDE + x,
              mirror = (MAP_SIDE - y) % MAP_SIDE * MAP_SIDE + (MAP_SIDE - x) % MAP_SIDE;
    const Product *product = args->product;
    const Label *label = args->label;
    const float gain = 1 / (0.5F * (product->power[here] + product->power[mirror]) + args->inertia);
    const float error_re = gain * (label->re[0][x] * label->re[1][y] - label->im[0][x] * label->im[1][y] -
                                   0.5F * args->keep * (product->re[here] + product->re[mirror]));
    const float error_im = gain * (label->re[0][x] * label->im[1][y] + label->im[0][x] * label->re[1][y] -
                                   0.5F * args->keep * (product->im[here] - product->im[mirror]));
    UNROLL
    for (int plane = 0; plane < PLANES; plane += TEAM_LANES) {
        const int index = here * CHANNELS + plane;
        const Lanes a = lanes_load(args->features + index), b = lanes_load(args->features + index + PLANES);
        lanes_store(args->correction + index, a * error_re + b * error_im);
        lanes_store(args->correction + index + PLANES, b * error_re - a * error_im);
    }
}
KERNEL_TEAM(filter_correct, FilterCorrect)

typedef struct {
    Grid grid;                     /* FILTER_SIDE x CHANNELS floats across */
    const float *correction;       /* in space, in rows of MAP_SIDE cells */
    float half_width, half_height; /* of the target, in cells */
    float keep, step;
    float *filter;
} FilterUpdate;

/* Confines the filter to the target, so that it learns nothing of the background. */
KERNEL_FN void filter_update(const FilterUpdate *args, int x, int y, bool edge) {
    const int column = x / CHANNELS - FILTER_SIDE / 2, row = y - FILTER_SIDE / 2;
    const float across = clamp_f(args->half_width + 0.5F - fabsf((float)column), 0, 1);
    const float down = clamp_f(args->half_height + 0.5F - fabsf((float)row), 0, 1);
    float *weight = args->filter + y * FILTER_SIDE * CHANNELS + x;
    *weight =
        args->keep * *weight + args->step * across * down * args->correction[y * MAP_SIDE * CHANNELS + x];
}
KERNEL_MAP(filter_update, FilterUpdate)
