#include "models/track/shape.h"

#include <complex.h>
#include <pthread.h>

enum {
    SIZE,
    ASPECT,
    ROTATION,
    MIDDLE = SHAPE_STEPS / 2,
    FINE = 4,
    MOST_SLIDE = 3,
    TRIALS = 2 * FINE * MOST_SLIDE + 1
};

static const double LABEL_SIGMA = 0.85; /* steps */
static const float SIZE_STEP = 0.035F, ROTATION_STEP = 0.12F, LEAST_POWER = 0.01F;
/* Aspect and rotation are noisier than size, and most targets keep them: both are damped, and rotation the
 * more the smaller it is. */
static const float ASPECT_GAIN = 0.4F, FULL_ROTATION_STEPS = 0.75F;

static float step_taper[SHAPE_STEPS];
static float complex waves[SHAPE_FREQUENCIES][SHAPE_STEPS];
static float complex responses[TRIALS][SHAPE_FREQUENCIES]; /* of the label, at each trial slide */

static void make_tables(void) {
    const double turn = 2 * M_PI / SHAPE_STEPS, sigma = LABEL_SIGMA;
    for (int i = 0; i < SHAPE_STEPS; i++)
        step_taper[i] = (float)pow(sin(M_PI * (i + 1) / (SHAPE_STEPS + 1)), 2);
    for (int k = 0; k < SHAPE_FREQUENCIES; k++) {
        for (int lag = 0; lag < SHAPE_STEPS; lag++)
            waves[k][lag] = (float complex)cexp(-I * turn * k * lag);
        for (int trial = 0; trial < TRIALS; trial++)
            responses[trial][k] = (float complex)cexp(
                turn * k * (I * ((double)trial / FINE - MOST_SLIDE) - 0.5 * sigma * sigma * turn * k));
    }
}

static Pose slid(Pose pose, int axis, float steps) {
    if (axis == ROTATION) {
        pose.angle += ROTATION_STEP * steps;
        return pose;
    }
    const float factor = expf(SIZE_STEP * steps);
    pose.width *= factor;
    pose.height *= axis == SIZE ? factor : 1 / factor;
    return pose;
}

void shape_measure(GpuStream *stream, ShapeWork *work, Frame frame, Pose pose, const float *templates) {
    static pthread_once_t tables = PTHREAD_ONCE_INIT;
    pthread_once(&tables, make_tables);
    const int side = CELL * SHAPE_CELLS;
    const float span = (float)side;
    for (int i = 0; i < SHAPE_SAMPLES; i++)
        work->views[i] = pose_view(slid(pose, i / SHAPE_STEPS, (float)(i % SHAPE_STEPS - MIDDLE)),
                                   (Point){span, span}, 0.5F * (float)(side - 1));
    for (int axis = 0; axis < SHAPE_AXES; axis++)
        work->slides[axis] = 0;
    const PatchPixel *patches = patches_sample(stream, frame, work->views, SHAPE_SAMPLES, side);
    work->samples = patches_features(stream, patches, SHAPE_SAMPLES, SHAPE_CELLS, NULL, NULL);
    float *products = GPU_SCRATCH(stream, float, 2 * SHAPE_STEPS * SHAPE_SAMPLES);
    GPU_RUN(stream, shape_products, {2 * SHAPE_STEPS, SHAPE_SAMPLES}, templates, work->samples, products);
    GPU_RUN(stream, shape_correlate, {2 * SHAPE_STEPS, SHAPE_AXES}, products,
            gpu_input(stream, step_taper, sizeof step_taper),
            GPU_OUTPUT(stream, work->correlations, SHAPE_AXES));
}

static float complex frequency_of(const float *correlation, int k) {
    float complex sum = 0;
    for (int lag = 0; lag < SHAPE_STEPS; lag++)
        sum += correlation[lag] * waves[k][lag];
    return sum;
}

/* The place of the filter's peak, in steps. */
static float find_slide(const float *correlation, const float *power) {
    float heights[TRIALS] = {0};
    for (int k = 1; k < SHAPE_FREQUENCIES; k++) {
        const float complex filtered = frequency_of(correlation, k) / (power[k] + LEAST_POWER);
        for (int trial = 0; trial < TRIALS; trial++)
            heights[trial] += crealf(filtered) * crealf(responses[trial][k]) -
                              cimagf(filtered) * cimagf(responses[trial][k]);
    }
    int best = TRIALS / 2;
    for (int trial = 1; trial < TRIALS - 1; trial++)
        best = heights[trial] > heights[best] ? trial : best;
    return ((float)best + vertex_of(heights[best - 1], heights[best], heights[best + 1])) / FINE - MOST_SLIDE;
}

Pose shape_estimate(ShapeWork *work, const ShapeMemory *memory, Pose pose) {
    const float gains[SHAPE_AXES] = {1, ASPECT_GAIN, 1};
    for (int axis = 0; axis < SHAPE_AXES; axis++) {
        work->slides[axis] =
            gains[axis] * find_slide(work->correlations[axis].with_templates, memory->power[axis]);
        if (axis == ROTATION)
            work->slides[axis] *= min_f(fabsf(work->slides[axis]) / FULL_ROTATION_STEPS, 1);
        pose = slid(pose, axis, work->slides[axis]);
    }
    return pose;
}

void shape_remember(GpuStream *stream, const ShapeWork *work, ShapeMemory *memory, float *templates,
                    float rate) {
    for (int axis = 0; axis < SHAPE_AXES; axis++)
        for (int k = 0; k < SHAPE_FREQUENCIES; k++)
            memory->power[axis][k] += rate * (crealf(frequency_of(work->correlations[axis].with_itself, k)) -
                                              memory->power[axis][k]);
    GPU_RUN(stream, shape_learn, {SHAPE_FLOATS, SHAPE_SAMPLES}, work->samples,
            {work->slides[SIZE], work->slides[ASPECT], work->slides[ROTATION]}, rate, templates);
}
