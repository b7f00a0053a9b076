/* Takes a batch of targets through the stages, as many at a time as share launches well. */
#include "models/track/pursuit.h"

/* A probe of `fused` needs 1.2 MB of scratch. The CPU takes one target at a time, to keep that in its cache.
 */
enum { FUSED_PROBES_AT_ONCE = 64, CAMSHIFT_PROBES_AT_ONCE = 512 };

static int probes_of(const TargetStep *step) {
    const Sighting *sighting = &step->target->sighting;
    return step->elapsed == 0 || sighting->lost ? MOST_PROBES / 2 : 1;
}

/* How many of the steps go together. */
static int group_size(const TargetStep *steps, int count, int most_probes) {
    int size = 1;
    for (int probes = probes_of(steps); size < count && (probes += probes_of(&steps[size])) <= most_probes;)
        size++;
    return size;
}

static void begin(Pursuit *pursuit, const TargetStep *step, bool fused) {
    Appearance *appearance = step->target->appearance.data;
    pursuit->fused = fused;
    pursuit->elapsed = step->elapsed;
    pursuit->frame = (Frame){step->frame, &appearance->levels};
    pursuit->appearance = appearance;
    pursuit->sighting = step->target->sighting;
    pursuit->close_up = NULL;
}

static Status run_group(GpuStream *stream, Pursuit *pursuits, int count) {
    static void (*const stages[])(GpuStream *, Pursuit *) = {pursuit_scan, pursuit_probe, pursuit_measure,
                                                             pursuit_learn};
    const ScratchMark mark = gpu_scratch_mark(stream);
    for (int stage = 0; stage < LENGTH_OF(stages); stage++) {
        GPU_EACH(stream, i, count)
            stages[stage](stream, &pursuits[i]);
        TRY(gpu_wait(stream));
    }
    gpu_scratch_rewind(stream, mark);
    return STATUS_OK;
}

static Status run_pursuits(GpuStream *stream, const TargetStep *steps, int count, bool fused) {
    const int most_probes = gpu_stream_device(stream)->kind == DEVICE_CPU ? 1
                            : fused                                       ? FUSED_PROBES_AT_ONCE
                                                                          : CAMSHIFT_PROBES_AT_ONCE;
    Pursuit *pursuits = gpu_host_scratch(stream, (size_t)min_i(count, most_probes) * sizeof *pursuits);
    Sighting *results = gpu_host_scratch(stream, (size_t)count * sizeof *results);
    TRY(gpu_wait(stream));
    for (int first = 0, size; first < count; first += size) {
        size = group_size(steps + first, count - first, most_probes);
        for (int i = 0; i < size; i++)
            begin(&pursuits[i], &steps[first + i], fused);
        TRY(run_group(stream, pursuits, size));
        for (int i = 0; i < size; i++)
            results[first + i] = pursuits[i].sighting;
    }
    for (int i = 0; i < count; i++)
        steps[i].target->sighting = results[i];
    return STATUS_OK;
}

static Status run_fused(GpuStream *stream, const TargetStep *steps, int count) {
    return run_pursuits(stream, steps, count, true);
}

static Status run_camshift(GpuStream *stream, const TargetStep *steps, int count) {
    return run_pursuits(stream, steps, count, false);
}

static void back_project(GpuStream *stream, const Target *target, Image frame, uint8_t *map) {
    const Appearance *appearance = target->appearance.data;
    GPU_RUN(stream, colour_back_project, {frame.width, frame.height}, frame, &appearance->levels,
            &appearance->colours, map);
}

const TrackMethod FUSED = {"fused", sizeof(Appearance), 2e-3, false, run_fused, back_project};
const TrackMethod CAMSHIFT = {"camshift",  offsetof(Appearance, filter), 2e-4, false, run_camshift,
                              back_project};
