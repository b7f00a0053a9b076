#include "models/track/filter.h"

#include <complex.h>

#include "gpu/kernels/track/fourier.h"

enum { MAP_FLOATS = MAP_CELLS * CHANNELS, MAP_ROW = MAP_SIDE * CHANNELS, TEAMS = PLANES / TEAM_LANES };

static const double LABEL_SIGMA = 0.1; /* of the target's size */
static const float SUPPORT = 0.46F;    /* the filter's reach from its centre, in the target's sides */
static const float INERTIA = 0.3F, STEP = 0.44F, DECAY = 0.013F;
enum { FIRST_STEPS = 5 };

/* Lines through a map of CHANNELS floats a cell. */
static Lines lines_of(const float *map, int line_step, int point_step, int points, bool inverse) {
    float *re = (float *)map, *im = map ? re + PLANES : NULL;
    return (Lines){inverse ? im : re, inverse ? re : im, TEAM_LANES, line_step, point_step, points};
}

static Lines rows_of(const float *map, int points, bool inverse) {
    return lines_of(map, MAP_ROW, CHANNELS, points, inverse);
}

static Lines columns_of(const float *map, int points, bool inverse) {
    return lines_of(map, CHANNELS, MAP_ROW, points, inverse);
}

const float *filter_spectrum(GpuStream *stream, const float *filter) {
    const float *spectrum = GPU_SCRATCH(stream, float, MAP_FLOATS);
    GPU_RUN(stream, fourier_lines, {TEAMS, FILTER_SIDE},
            lines_of(filter, FILTER_SIDE * CHANNELS, CHANNELS, FILTER_SIDE, false),
            rows_of(spectrum, MAP_SIDE, false));
    GPU_RUN(stream, fourier_lines, {TEAMS, MAP_SIDE}, columns_of(spectrum, FILTER_SIDE, false),
            columns_of(spectrum, MAP_SIDE, false));
    return spectrum;
}

void filter_transform_features(GpuStream *stream, float *features) {
    const Lines rows = rows_of(features, MAP_SIDE, false), columns = columns_of(features, MAP_SIDE, false);
    GPU_RUN(stream, fourier_lines, {TEAMS, MAP_SIDE}, rows, rows);
    GPU_RUN(stream, fourier_lines, {TEAMS, MAP_SIDE}, columns, columns);
}

Exposure filter_expose(GpuStream *stream, const float *features, const float *spectrum) {
    const Exposure exposure = {features, GPU_SCRATCH(stream, Product, 1)};
    GPU_RUN(stream, filter_apply, {MAP_SIDE, MAP_SIDE}, features, spectrum, exposure.product);
    return exposure;
}

static void invert_and_transpose(GpuStream *stream, Product *source, Product *target) {
    if (source && target)
        GPU_RUN(stream, fourier_transposing, {MAP_SIDE / TEAM_LANES, 1},
                {source->im, source->re, TEAM_LANES, 0, MAP_SIDE, MAP_SIDE},
                {target->im, target->re, TEAM_LANES * MAP_SIDE, 0, 1, MAP_SIDE});
}

const float *filter_response(GpuStream *stream, Exposure exposure) {
    Product *half_way = GPU_SCRATCH(stream, Product, 1), *response = GPU_SCRATCH(stream, Product, 1);
    invert_and_transpose(stream, exposure.product, half_way);
    invert_and_transpose(stream, half_way, response);
    return response ? response->re : NULL;
}

/* The spectrum of a Gaussian of height 1 at `place`. */
static void label_axis(float *re, float *im, double place, double sigma) {
    const double turn = 2 * M_PI / MAP_SIDE, fade = exp(-0.5 * sigma * sigma * turn * turn);
    double complex value = sigma * sqrt(2 * M_PI), factor = fade * cexp(-I * turn * place);
    for (int k = 0; k <= MAP_SIDE / 2; k++) {
        const int mirror = (MAP_SIDE - k) % MAP_SIDE;
        re[k] = re[mirror] = (float)creal(value);
        im[k] = k == mirror ? 0 : (float)cimag(value);
        im[mirror] = -im[k];
        value *= factor;
        factor *= fade * fade;
    }
}

static const Label *make_label(GpuStream *stream, Label *label, Point place, Point cells) {
    const double sigma = LABEL_SIGMA * sqrtf(cells.x * cells.y);
    label_axis(label->re[0], label->im[0], MAP_CENTRE - FILTER_LAG + place.x, sigma);
    label_axis(label->re[1], label->im[1], MAP_CENTRE - FILTER_LAG + place.y, sigma);
    return gpu_input(stream, label, sizeof *label);
}

/* A step of projected gradient descent, preconditioned by the features' power at each frequency. */
static void descend(GpuStream *stream, float *filter, Exposure exposure, const Label *label, Point cells,
                    float keep, float step, float *correction) {
    GPU_RUN(stream, filter_correct, {MAP_SIDE, MAP_SIDE}, exposure.features, exposure.product, label, keep,
            INERTIA * MAP_CELLS, correction);
    GPU_RUN(stream, fourier_lines, {TEAMS, MAP_SIDE}, columns_of(correction, MAP_SIDE, true),
            columns_of(correction, FILTER_SIDE, true));
    GPU_RUN(stream, fourier_lines, {TEAMS, FILTER_SIDE}, rows_of(correction, MAP_SIDE, true),
            rows_of(correction, FILTER_SIDE, true));
    GPU_RUN(stream, filter_update, {FILTER_SIDE * CHANNELS, FILTER_SIDE}, correction, SUPPORT * cells.x,
            SUPPORT * cells.y, keep, step / MAP_CELLS, filter);
}

void filter_start(GpuStream *stream, float *filter, const float *features, Label *label, Point cells) {
    const Label *wanted = make_label(stream, label, (Point){0, 0}, cells);
    float *correction = GPU_SCRATCH(stream, float, MAP_FLOATS);
    for (int i = 0; i < FIRST_STEPS; i++)
        descend(stream, filter, filter_expose(stream, features, filter_spectrum(stream, filter)), wanted,
                cells, 1, 1, correction);
}

void filter_learn(GpuStream *stream, float *filter, Exposure exposure, Label *label, Lesson lesson) {
    descend(stream, filter, exposure, make_label(stream, label, lesson.place, lesson.cells), lesson.cells,
            1 - lesson.zeal * DECAY, lesson.zeal * STEP, GPU_SCRATCH(stream, float, MAP_FLOATS));
}
