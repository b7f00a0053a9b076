#include <stdarg.h>
#include <stdlib.h>

#include "gpu/clock.h"
#include "tests/bench/bench.h"
#include "tests/kernels/trial_state.h"

enum { WARM_UPS = 4, FEWEST_REPEATS = 3, MOST_REPEATS = 2000 };

static Benchmark *benchmarks;
static GArray *kept;
static char *device_name;
static gboolean profiling;
static double seconds_each = 0.2;

void bench_register(Benchmark *benchmark) {
    benchmark->next = benchmarks;
    benchmarks = benchmark;
}

static void finish(GpuStream *stream) {
    if (gpu_wait(stream) != STATUS_OK)
        g_error("%s", gpu_problem(stream)->detail);
    gpu_reset(stream);
}

static void *keep(GpuStream *stream, size_t bytes) {
    const GpuBuffer buffer = gpu_alloc(stream, bytes);
    g_array_append_val(kept, buffer);
    return buffer.data;
}

void *bench_keep(GpuStream *stream, const void *host, size_t bytes) {
    void *device = keep(stream, bytes);
    gpu_upload(stream, device, host, bytes);
    finish(stream);
    return device;
}

Image bench_scene(GpuStream *stream, int scene, int width, int height, int channels, float x, float y) {
    Trial trial = trial_begin(stream, 0, 0);
    Image image = trial_scene(&trial, scene, width, height, channels, x, y);
    void *device = keep(stream, image_bytes(image));
    gpu_copy(stream, device, image.data, image_bytes(image));
    finish(stream);
    trial_end(&trial);
    image.data = device;
    return image;
}

static int ascending(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double time_once(GpuStream *stream, void (*work)(GpuStream *, void *), void *context) {
    const double start = clock_seconds();
    work(stream, context);
    finish(stream);
    return clock_seconds() - start;
}

static double median_seconds(GpuStream *stream, void (*work)(GpuStream *, void *), void *context) {
    static double times[MOST_REPEATS];
    for (int i = 0; i < WARM_UPS && (time_once(stream, work, context) < seconds_each || i == 0);)
        i++;
    int count = 0;
    for (double spent = 0; count < MOST_REPEATS && (count < FEWEST_REPEATS || spent < seconds_each); count++)
        spent += times[count] = time_once(stream, work, context);
    qsort(times, (size_t)count, sizeof *times, ascending);
    return times[count / 2];
}

void bench_time(GpuStream *stream, void (*work)(GpuStream *stream, void *context), void *context, int items,
                const char *label, ...) {
    const double median = median_seconds(stream, work, context);
    va_list arguments;
    va_start(arguments, label);
    g_autofree char *text = g_strdup_vprintf(label, arguments);
    va_end(arguments);
    printf("%-56s %10.4f ms each, %d at once\n", text, 1e3 * median / items, items);
    if (profiling) {
        gpu_profile_start(stream);
        for (int i = 0; i < FEWEST_REPEATS; i++)
            time_once(stream, work, context);
        gpu_profile_stop(stream, FEWEST_REPEATS, stdout);
    }
    fflush(stdout);
}

static bool is_wanted(const Benchmark *benchmark, char **patterns) {
    for (char **pattern = patterns; *pattern; pattern++)
        if (g_pattern_match_simple(*pattern, benchmark->name))
            return true;
    return !*patterns;
}

static void parse_options(int *argc, char ***argv) {
    static const GOptionEntry entries[] = {
        {"device", 0, 0, G_OPTION_ARG_STRING, &device_name, "The back end (default: cpu)", "cpu|cuda"},
        {"profile", 0, 0, G_OPTION_ARG_NONE, &profiling, "Also print each kernel's time", NULL},
        {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &seconds_each, "Time spent on each figure", "S"},
        {0}};
    g_autoptr(GOptionContext) context = g_option_context_new("[NAME_PATTERN...]");
    g_autoptr(GError) error = NULL;
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, argc, argv, &error))
        g_error("%s", error->message);
}

int main(int argc, char **argv) {
    parse_options(&argc, &argv);
    Problem problem;
    GpuDevice *device =
        gpu_device_open(g_strcmp0(device_name, "cuda") == 0 ? DEVICE_CUDA : DEVICE_CPU, &problem);
    if (!device)
        g_error("%s", problem.detail);
    GpuStream *stream = gpu_stream_open(device, (GpuStreamOptions){0});
    printf("%s\n", device->description.name);
    kept = g_array_new(false, false, sizeof(GpuBuffer));
    g_array_set_clear_func(kept, (GDestroyNotify)gpu_free);
    for (const Benchmark *benchmark = benchmarks; benchmark; benchmark = benchmark->next) {
        if (is_wanted(benchmark, argv + 1))
            benchmark->run(stream);
        g_array_set_size(kept, 0);
    }
    gpu_stream_close(stream);
    return 0;
}
