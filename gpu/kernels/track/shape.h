/* Size, aspect and rotation, after Danelljan's DSST. For each of these axes the target is sampled at
 * SHAPE_STEPS settings, and a one-dimensional correlation filter finds how far that series has slid along the
 * remembered one. The device reduces the series to their circular correlations, which are all that such a
 * filter needs. */
#pragma once

#include "gpu/kernels/team.h"
#include "gpu/kernels/track/view.h"

enum {
    SHAPE_AXES = 3,
    SHAPE_STEPS = 13,
    SHAPE_SAMPLES = SHAPE_AXES * SHAPE_STEPS,
    SHAPE_CELLS = 8, /* a side */
    SHAPE_FLOATS = SHAPE_CELLS * SHAPE_CELLS * DIRECTIONS,
};

typedef struct {
    Grid grid; /* 2 SHAPE_STEPS x SHAPE_SAMPLES */
    const float *templates, *samples;
    float *products;
} ShapeProducts;

/* Row y has the products of template y with its axis's samples, then those of sample y. */
KERNEL_FN void shape_products(const ShapeProducts *args, int x, int y) {
    const float *a = (x < SHAPE_STEPS ? args->templates : args->samples) + y * SHAPE_FLOATS;
    const float *b = args->samples + (y - y % SHAPE_STEPS + x % SHAPE_STEPS) * SHAPE_FLOATS;
    Lanes sums[4] = {lanes_of(0), lanes_of(0), lanes_of(0), lanes_of(0)};
    for (int first = 0; first < SHAPE_FLOATS; first += 4 * TEAM_LANES) {
        UNROLL
        for (int i = 0; i < 4; i++)
            sums[i] += lanes_load(a + first + i * TEAM_LANES) * lanes_load(b + first + i * TEAM_LANES);
    }
    const float sum = lanes_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
    if (team_leader())
        args->products[y * 2 * SHAPE_STEPS + x] = sum;
}
KERNEL_TEAM(shape_products, ShapeProducts)

typedef struct {
    float with_templates[SHAPE_STEPS], with_itself[SHAPE_STEPS];
} ShapeCorrelation;

typedef struct {
    Grid grid; /* 2 SHAPE_STEPS x SHAPE_AXES */
    const float *products;
    const float *taper; /* a gain for each step */
    ShapeCorrelation *correlations;
} ShapeCorrelate;

KERNEL_FN void shape_correlate(const ShapeCorrelate *args, int x, int axis, bool edge) {
    const int lag = x % SHAPE_STEPS;
    float sum = 0;
    for (int i = 0; i < SHAPE_STEPS; i++) {
        const int j = (i + lag) % SHAPE_STEPS;
        sum += args->taper[i] * args->taper[j] *
               args->products[(axis * SHAPE_STEPS + i) * 2 * SHAPE_STEPS + x - lag + j];
    }
    ShapeCorrelation *correlation = &args->correlations[axis];
    (x < SHAPE_STEPS ? correlation->with_templates : correlation->with_itself)[lag] = sum;
}
KERNEL_MAP(shape_correlate, ShapeCorrelate)

typedef struct {
    Grid grid; /* SHAPE_FLOATS x SHAPE_SAMPLES */
    const float *samples;
    float slides[SHAPE_AXES]; /* the steps by which the target's setting lay beyond the samples' middle */
    float rate;
    float *templates;
} ShapeLearn;

KERNEL_FN void shape_learn(const ShapeLearn *args, int x, int y, bool edge) {
    const int axis = y / SHAPE_STEPS;
    const float slide = (float)(axis == 0) * args->slides[0] + (float)(axis == 1) * args->slides[1] +
                        (float)(axis == 2) * args->slides[2];
    const float place = clamp_f((float)(y % SHAPE_STEPS) + slide, 0, SHAPE_STEPS - 1);
    const int step = min_i((int)place, SHAPE_STEPS - 2);
    const float *sample = args->samples + (axis * SHAPE_STEPS + step) * SHAPE_FLOATS,
                *next = sample + SHAPE_FLOATS;
    const float value = sample[x] + (place - (float)step) * (next[x] - sample[x]);
    float *remembered = args->templates + y * SHAPE_FLOATS;
    remembered[x] = max_f(remembered[x] + args->rate * (value - remembered[x]), 1e-12F);
}
KERNEL_MAP(shape_learn, ShapeLearn)
