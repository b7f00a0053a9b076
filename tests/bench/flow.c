/* From two grey frames on the device to a full-size field there. */
#include "models/flow/estimate.h"
#include "tests/bench/bench.h"

enum { BATCH = 16 };

typedef struct {
    const FlowSettings *settings;
    Image frames[2];
    int pairs;
} FlowWork;

static void estimate_pairs(GpuStream *stream, void *context) {
    const FlowWork *work = context;
    GPU_EACH(stream, pair, work->pairs) {
        Pyramid pyramids[2];
        GPU_EACH(stream, i, 2)
            pyramids[i] = pyramid_build(stream, work->frames[i], work->settings->finest_level, NULL);
        flow_estimate(stream, work->settings, &pyramids[0], &pyramids[1], false, NULL);
    }
}

/* The search stops early where it has nothing to find, so the scene moves in two parts, neither by whole
 * pixels. */
static void time_flow(GpuStream *stream, FlowPreset preset, const char *name, int width, int height,
                      int pairs) {
    FlowWork work = {&flow_presets[preset],
                     {bench_scene(stream, 1, width, height, 1, 0, 0),
                      bench_scene(stream, 1, width, height, 1, 9.3F, -4.6F)},
                     pairs};
    const Image upper = bench_scene(stream, 1, width, height / 2, 1, -2.4F, 1.7F);
    gpu_copy(stream, work.frames[1].data, upper.data, image_bytes(upper));
    bench_time(stream, estimate_pairs, &work, pairs, "flow %s %dx%d", name, width, height);
}

/* The slowest input: no patch finds a match, so each tries all that it may. */
BENCHMARK(flow_unrelated) {
    const char *const names[FLOW_PRESETS] = {"fast", "balanced", "accurate"};
    FlowWork work = {
        .frames = {bench_scene(stream, 1, 1024, 436, 1, 0, 0), bench_scene(stream, 2, 1024, 436, 1, 0, 0)}};
    for (int preset = 0; preset < FLOW_PRESETS; preset++) {
        work.settings = &flow_presets[preset];
        for (work.pairs = 1; work.pairs <= BATCH; work.pairs *= BATCH)
            bench_time(stream, estimate_pairs, &work, work.pairs, "flow %s 1024x436, unrelated frames",
                       names[preset]);
    }
}

#define FLOW_BENCHMARK(name, preset, size, width, height, pairs) \
    BENCHMARK(flow_##name##_##size) { \
        time_flow(stream, preset, #name, width, height, pairs); \
    }

#define PRESET_BENCHMARKS(name, preset) \
    FLOW_BENCHMARK(name, preset, 4k, 3840, 2160, 1) \
    FLOW_BENCHMARK(name, preset, 1080p, 1920, 1080, 1) \
    FLOW_BENCHMARK(name, preset, batch, 1024, 436, BATCH) \
    FLOW_BENCHMARK(name, preset, alone, 1024, 436, 1)

PRESET_BENCHMARKS(accurate, FLOW_ACCURATE)
PRESET_BENCHMARKS(balanced, FLOW_BALANCED)
PRESET_BENCHMARKS(fast, FLOW_FAST)
