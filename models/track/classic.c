/* Mean shift and CamShift (Bradski), equal to OpenCV's with the hue model of its tutorial. The device finds
 * the window and its moments; the ellipse is a few operations in double, done here so that both back ends
 * agree. */
#include "gpu/kernels/track/classic.h"

#include "models/track/target.h"

/* The back-projection's centroid, and its axes at four standard deviations. */
typedef struct {
    double x, y, length, width, theta, cosine, sine;
} Axes;

static Axes axes_of(const Shifted *shifted) {
    const Moments *m = &shifted->moments;
    const int64_t x = shifted->window.x, y = shifted->window.y;
    const int64_t m10 = m->m10 - x * m->m00, m01 = m->m01 - y * m->m00;
    const double inverse = 1 / (double)m->m00, cx = (double)m10 * inverse, cy = (double)m01 * inverse;
    const double mu20 = (double)(m->m20 - x * (m->m10 + m10)) - (double)m10 * cx;
    const double mu11 = (double)(m->m11 - x * m->m01 - y * m10) - (double)m10 * cy;
    const double mu02 = (double)(m->m02 - y * (m->m01 + m01)) - (double)m01 * cy;
    const double a = mu20 * inverse, b = mu11 * inverse, c = mu02 * inverse;
    const double theta = atan2(2 * b, a - c + sqrt(4 * b * b + (a - c) * (a - c)));
    const double cosine = cos(theta), sine = sin(theta), mixed = 2 * cosine * sine * mu11;
    const double along = 4 * sqrt(fmax(cosine * cosine * mu20 + mixed + sine * sine * mu02, 0) * inverse);
    const double across = 4 * sqrt(fmax(sine * sine * mu20 - mixed + cosine * cosine * mu02, 0) * inverse);
    if (along < across)
        return (Axes){cx + (double)x, cy + (double)y, across, along, M_PI_2 - theta, sine, cosine};
    return (Axes){cx + (double)x, cy + (double)y, along, across, theta, cosine, sine};
}

/* One side of CamShift's next window, from the projections of the two axes on it. */
static void fit_side(double centroid, double first, double second, int limit, float *start, float *length) {
    const int centre = (int)rint(centroid);
    const int wanted = min_i((int)fmax(rint(fabs(first)), rint(fabs(second))) + 2, 2 * (limit - centre));
    const int low = max_i(0, centre - wanted / 2);
    *start = (float)low;
    *length = (float)min_i(limit - low, wanted);
}

static Ellipse ellipse_in(Box window, double width, double height, double angle) {
    return (Ellipse){window.x + window.width / 2, window.y + window.height / 2, (float)width, (float)height,
                     (float)angle};
}

static void record(const TargetStep *step, const Shifted *shifted, bool resize) {
    Sighting *sighting = &step->target->sighting;
    const Rect found = shifted->window;
    const float density = (float)shifted->moments.m00 / ((float)found.width * (float)found.height);
    if (step->elapsed == 0)
        sighting->norms.density = density;
    sighting->recovered = sighting->lost && shifted->moments.m00 > 0;
    sighting->lost = shifted->moments.m00 == 0;
    sighting->confidence = sighting->lost ? 0 : min_f(density / sighting->norms.density, 1);
    Box *window = &sighting->window;
    if (step->elapsed == 0)
        sighting->ellipse = ellipse_in(*window, window->width, window->height, 0);
    if (sighting->lost || step->elapsed == 0)
        return;
    const Axes axes = axes_of(shifted);
    *window = (Box){(float)found.x, (float)found.y, (float)found.width, (float)found.height};
    if (resize) {
        fit_side(axes.x, axes.length * axes.cosine, axes.width * axes.sine, step->frame.width, &window->x,
                 &window->width);
        fit_side(axes.y, axes.length * axes.sine, axes.width * axes.cosine, step->frame.height, &window->y,
                 &window->height);
    }
    sighting->ellipse =
        ellipse_in(*window, axes.width, axes.length, fmod((M_PI_2 + axes.theta) * 180 / M_PI + 180, 180));
}

static Status run_classic(GpuStream *stream, const TargetStep *steps, int count, bool resize) {
    Shifted *results = gpu_host_scratch(stream, (size_t)count * sizeof *results);
    if (!results)
        return gpu_wait(stream);
    GPU_EACH(stream, i, count) {
        const TargetStep *step = &steps[i];
        const Rect window = box_pixels(step->target->sighting.window, step->frame);
        HueModel *model = step->target->appearance.data;
        if (step->elapsed == 0)
            GPU_RUN(stream, hue_learn, {1, 1}, step->frame, window, model);
        GPU_RUN(stream, hue_shift, {1, 1}, step->frame, model, window,
                .most_shifts = step->elapsed == 0 ? 0 : MOST_SHIFTS,
                .add_margin = resize && step->elapsed > 0, .result = GPU_OUTPUT(stream, &results[i], 1));
    }
    TRY(gpu_wait(stream));
    for (int i = 0; i < count; i++)
        record(&steps[i], &results[i], resize);
    return STATUS_OK;
}

static Status run_camshift(GpuStream *stream, const TargetStep *steps, int count) {
    return run_classic(stream, steps, count, true);
}

static Status run_meanshift(GpuStream *stream, const TargetStep *steps, int count) {
    return run_classic(stream, steps, count, false);
}

static void back_project(GpuStream *stream, const Target *target, Image frame, uint8_t *map) {
    GPU_RUN(stream, hue_back_project, {frame.width, frame.height}, frame, target->appearance.data, map);
}

const TrackMethod CLASSIC_CAMSHIFT = {"classic-camshift", sizeof(HueModel), 1e-4, true,
                                      run_camshift,       back_project};
const TrackMethod CLASSIC_MEANSHIFT = {"classic-meanshift", sizeof(HueModel), 1e-4, true,
                                       run_meanshift,       back_project};
