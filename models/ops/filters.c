/* The operators that look at a pixel's neighbours. */
#include "gpu/kernels/ops/median.h"
#include "gpu/kernels/ops/separable.h"
#include "gpu/kernels/ops/stencil.h"
#include "models/ops/operator.h"

enum { MOST_STENCIL_REPEATS = 4 };
enum { ERODE, DILATE, OPEN, CLOSE };
enum { GRADIENT_MAGNITUDE, GRADIENT_X, GRADIENT_Y };

static bool suits_stencil(Image image) {
    return image.depth == DEPTH_U8 && image.channels != 2 && image.channels <= 4 && image.width >= 3 &&
           image.height >= 3;
}

static void run_stencil(GpuStream *stream, const GpuKernel *kernel, Image source, Image target) {
    /* A longer walk reads fewer rows twice, but leaves a GPU too few threads. */
    const int rows = gpu_stream_device(stream)->kind == DEVICE_CPU ? 32 : 8;
    const Grid grid = cells_for((size_t)source.width * (size_t)source.channels, STENCIL_CELL,
                                divide_up(source.height, rows));
    gpu_run(stream, kernel, &(Stencil){grid, source, target.data, rows});
}

static void run_separable(GpuStream *stream, Image source, Image target, Fold fold, int taps,
                          const float *across, const float *down) {
    const size_t bytes = (size_t)taps * sizeof(float);
    GPU_RUN(stream, separable,
            cells_for((size_t)source.width * (size_t)source.channels, SEPARABLE_CELL, source.height), source,
            target, across ? gpu_input(stream, across, bytes) : NULL,
            down ? gpu_input(stream, down, bytes) : NULL, taps, fold);
}

static Image scratch_like(GpuStream *stream, Image model, Depth depth) {
    return gpu_scratch_image(stream, model.width, model.height, model.channels, depth);
}

static Status plan_taps(Step *step, double taps, Problem *problem) {
    if (step->source.channels > MOST_FILTER_CHANNELS)
        return REFUSE_STEP(problem, step, "takes at most %d channels.", MOST_FILTER_CHANNELS);
    if (!suits_stencil(step->source) || taps > 5)
        step->seconds = 0.15e-9 * taps * (double)image_samples(step->source);
    return STATUS_OK;
}

static Status plan_window(Step *step, Problem *problem) {
    return plan_taps(step, step->values[0], problem);
}

/* ---- Morphology ---- */

/* A square of 2 n + 1 is n squares of 3. The passes take turns in `spare`, and the last fills the target. */
static void run_morphology(GpuStream *stream, const Step *step) {
    const int size = step_integer(step, 0), variant = step->op->variant;
    const bool small = suits_stencil(step->source) && size > 1 && size / 2 <= MOST_STENCIL_REPEATS;
    const int repeats = small ? size / 2 : 1, passes = variant >= OPEN ? 2 * repeats : repeats;
    Image source = step->source, spare[2] = {0};
    for (int pass = 0; pass < passes; pass++) {
        if (pass < 2 && pass < passes - 1)
            spare[pass] = scratch_like(stream, source, source.depth);
        const Image target = pass == passes - 1 ? step->target : spare[pass % 2];
        const bool dilates = (variant == DILATE || variant == CLOSE) != (pass >= repeats);
        if (small)
            run_stencil(stream, dilates ? &stencil_dilate_kernel : &stencil_erode_kernel, source, target);
        else
            run_separable(stream, source, target, dilates ? FOLD_GREATEST : FOLD_LEAST, size, NULL, NULL);
        source = target;
    }
}

/* ---- Blurs ---- */

/* With no sigma, OpenCV has tables for the sizes up to 9. */
static void gaussian_weights(int size, double sigma, float *weights) {
    static const double tables[5][5] = {{1}, {2, 1}, {6, 4, 1}, {18, 14, 7, 2}, {60, 51, 30, 13, 4}};
    const int radius = size / 2;
    const double spread = sigma > 0 ? sigma : 0.3 * (radius - 1) + 0.8;
    double exact[MOST_FILTER_TAPS], sum = 0;
    for (int i = 0; i < size; i++) {
        const int distance = i < radius ? radius - i : i - radius;
        const double deviations = distance / spread;
        sum += exact[i] =
            sigma == 0 && size <= 9 ? tables[radius][distance] : exp(-deviations * deviations / 2);
    }
    for (int i = 0; i < size; i++)
        weights[i] = (float)(exact[i] / sum);
}

static Status plan_gaussian(Step *step, Problem *problem) {
    const double sigma = step->values[1], reach = step->source.depth == DEPTH_U8 ? 3 : 4;
    step->values[0] = step_value_or(step, 0, sigma > 0 ? (int)rint(2 * reach * sigma + 1) | 1 : 5);
    return plan_window(step, problem);
}

static void run_gaussian(GpuStream *stream, const Step *step) {
    const int size = step_integer(step, 0);
    if (suits_stencil(step->source) && step->values[1] == 0 && (size == 3 || size == 5)) {
        run_stencil(stream, size == 3 ? &stencil_binomial3_kernel : &stencil_binomial5_kernel, step->source,
                    step->target);
        return;
    }
    float weights[MOST_FILTER_TAPS];
    gaussian_weights(size, step->values[1], weights);
    run_separable(stream, step->source, step->target, FOLD_WEIGHTED, size, weights, weights);
}

static void run_box(GpuStream *stream, const Step *step) {
    const int size = step_integer(step, 0);
    if (suits_stencil(step->source) && (size == 3 || size == 5)) {
        run_stencil(stream, size == 3 ? &stencil_box3_kernel : &stencil_box5_kernel, step->source,
                    step->target);
        return;
    }
    float across[MOST_FILTER_TAPS], down[MOST_FILTER_TAPS];
    for (int i = 0; i < size; i++) {
        across[i] = 1 / (float)(size * size);
        down[i] = 1;
    }
    run_separable(stream, step->source, step->target, FOLD_WEIGHTED, size, across, down);
}

static void run_median(GpuStream *stream, const Step *step) {
    GPU_RUN(stream, median_row, {1, step->source.height}, step->source, step->target.data,
            step_integer(step, 0));
}

/* ---- Sobel ---- */

static Status plan_sobel(Step *step, Problem *problem) {
    step->target.depth = step_integer(step, 2) ? DEPTH_F32 : step->source.depth;
    return plan_taps(step, step->values[1], problem);
}

static void run_derivative(GpuStream *stream, Image source, int size, int direction, Image target) {
    static const float smooth[3][7] = {{1, 2, 1}, {1, 4, 6, 4, 1}, {1, 6, 15, 20, 15, 6, 1}};
    static const float slope[3][7] = {{-1, 0, 1}, {-1, -2, 0, 2, 1}, {-1, -4, -5, 0, 5, 4, 1}};
    const int row = size / 2 - 1;
    run_separable(stream, source, target, FOLD_WEIGHTED, size,
                  (direction == GRADIENT_X ? slope : smooth)[row],
                  (direction == GRADIENT_X ? smooth : slope)[row]);
}

static void run_sobel(GpuStream *stream, const Step *step) {
    static const GpuKernel *const stencils[] = {&stencil_sobel_magnitude_kernel, &stencil_sobel_x_kernel,
                                                &stencil_sobel_y_kernel};
    const int size = step_integer(step, 1), direction = step_integer(step, 0);
    if (suits_stencil(step->target) && size == 3) {
        run_stencil(stream, stencils[direction], step->source, step->target);
    } else if (direction != GRADIENT_MAGNITUDE) {
        run_derivative(stream, step->source, size, direction, step->target);
    } else {
        const Image x = scratch_like(stream, step->source, DEPTH_F32), y = scratch_like(stream, x, DEPTH_F32);
        run_derivative(stream, step->source, size, GRADIENT_X, x);
        run_derivative(stream, step->source, size, GRADIENT_Y, y);
        GPU_RUN(stream, gradient_magnitude, cells_for(image_samples(x), SEPARABLE_CELL, 1), x.data, y.data,
                step->target);
    }
}

#define SIZE(fallback, help) \
    { "size", ARGUMENT_ODD, 1, MOST_FILTER_TAPS, fallback, help }
#define MORPHOLOGY(label, kind, text) \
    { \
        label, text, label ":3", .nanoseconds = 0.3, .scratch_bytes = 4, .variant = (kind), \
                                 .plan = plan_window, .run = run_morphology, .arguments = { \
                                     SIZE(3, "The side of the square.") \
                                 } \
    }

const Operator FILTER_OPERATORS[] = {
    MORPHOLOGY("erode", ERODE, "The least sample in a square."),
    MORPHOLOGY("dilate", DILATE, "The greatest sample in a square."),
    MORPHOLOGY("open", OPEN, "Erodes, then dilates: removes bright specks."),
    MORPHOLOGY("close", CLOSE, "Dilates, then erodes: fills dark holes."),
    {"gaussian", "Gaussian blur.", "gaussian:5", .nanoseconds = 0.3, .plan = plan_gaussian,
     .run = run_gaussian,
     .arguments = {SIZE(AUTOMATIC, "The side of the filter. By default it follows from sigma, or is 5."),
                   {"sigma", ARGUMENT_NUMBER, 0, 12, 0, "In pixels. With 0 it follows from the size."}}},
    {"box", "The mean of a square.", "box:5", .nanoseconds = 0.3, .plan = plan_window, .run = run_box,
     .arguments = {SIZE(3, "The side of the square.")}},
    {"median", "The median of a square, with the border repeated.", "median:3", .nanoseconds = 2,
     .run = run_median, .arguments = {{"size", ARGUMENT_ODD, 3, 5, 3, "The side of the square."}}},
    {"sobel", "Sobel's derivative of each channel.", "sobel:x", .nanoseconds = 0.5, .scratch_bytes = 8,
     .plan = plan_sobel, .run = run_sobel,
     .arguments = {{"direction", ARGUMENT_CHOICE, 0, 0, GRADIENT_MAGNITUDE,
                    "One derivative, or the length of the gradient.", CHOICES("magnitude", "x", "y")},
                   {"size", ARGUMENT_ODD, 3, 7, 3, "The side of the filter."},
                   {"depth", ARGUMENT_CHOICE, 0, 0, 0, "Integer depths lose what is negative or too large.",
                    CHOICES("same", "f32")}}},
    {0}};
