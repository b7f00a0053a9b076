#include "models/faces/principal.h"

/* An eigenvalue below this share of the largest is rounding error. */
static const float ROUNDING_LEVEL = 2e-6F;

static int axes_to_keep(const float *falling, int size, AxisLimit limit) {
    int real = 0;
    double total = 0;
    while (real < size && falling[real] > fmaxf(ROUNDING_LEVEL * falling[0], limit.least_squares))
        total += falling[real++];
    int kept = 0;
    for (double held = 0; kept < min_i(real, limit.most) && (limit.share >= 1 || held < limit.share * total);)
        held += falling[kept++];
    return kept;
}

Principal principal_of_matrix(GpuStream *stream, Rows matrix, AxisLimit limit) {
    const int size = matrix.count;
    const Principal none = {{NULL, 0, size}, NULL};
    if (size == 0 || limit.most <= 0)
        return none;
    float *values = GPU_SCRATCH(stream, float, size);
    float *rising = gpu_host_scratch(stream, (size_t)size * sizeof *rising);
    float *falling = gpu_host_scratch(stream, (size_t)size * sizeof *falling);
    int *picks = gpu_host_scratch(stream, (size_t)size * sizeof *picks);
    gpu_eigen(stream, (GpuEigen){size, matrix.data, values});
    gpu_download(stream, rising, values, (size_t)size * sizeof *values);
    if (gpu_wait(stream) != STATUS_OK)
        return none;
    for (int i = 0; i < size; i++) {
        picks[i] = size - 1 - i;
        falling[i] = rising[picks[i]];
    }
    const Rows axes = rows_scratch(stream, axes_to_keep(falling, size, limit), size);
    rows_pick(stream, matrix, gpu_input(stream, picks, (size_t)size * sizeof *picks), NULL, axes);
    return (Principal){axes, falling};
}

Rows principal_whitener(GpuStream *stream, Principal principal) {
    const Rows whitener = rows_scratch(stream, principal.axes.count, principal.axes.columns);
    const size_t bytes = (size_t)whitener.count * sizeof(float);
    float *scales = gpu_host_scratch(stream, bytes);
    for (int i = 0; scales && principal.squares && i < whitener.count; i++)
        scales[i] = 1 / sqrtf(principal.squares[i]);
    rows_pick(stream, principal.axes, NULL, gpu_input(stream, scales, bytes), whitener);
    return whitener;
}

Principal principal_of_samples(GpuStream *stream, Rows samples, AxisLimit limit) {
    if (limit.most <= 0)
        return (Principal){{NULL, 0, samples.columns}, NULL};
    if (samples.count > samples.columns)
        return principal_of_matrix(stream, rows_scatter(stream, samples, samples), limit);
    Principal principal = principal_of_matrix(stream, rows_dots(stream, samples, samples), limit);
    principal.axes = rows_product(stream, principal_whitener(stream, principal), samples);
    return principal;
}

double principal_total(Principal principal) {
    double total = 0;
    for (int i = 0; i < principal.axes.count; i++)
        total += principal.squares[i];
    return total;
}

Rows principal_gains(GpuStream *stream, Principal principal, float floor, float power, float offset) {
    const int count = principal.axes.count;
    float *gains = gpu_host_scratch(stream, (size_t)count * sizeof *gains);
    for (int i = 0; gains && i < count; i++)
        gains[i] = powf(principal.squares[i] / floor + 1, power) + offset;
    return (Rows){(float *)gpu_input(stream, gains, (size_t)count * sizeof *gains), count, 1};
}
