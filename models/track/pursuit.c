/* Takes a batch of targets through the stages, as many at a time as share launches well. */
#include "models/track/pursuit.h"

/* These bound the scratch memory: a target of `fused` needs 2.8 MB. The CPU takes one target at a time, to
 * keep that in its cache.
 */
enum { FUSED_PROBES_AT_ONCE = 40, CAMSHIFT_PROBES_AT_ONCE = 80, SURVEY_PROBES = 3 };

static const Tuning FUSED_TUNING = {
    .has_filters = true,
    .context = 3.2F,
    .cell_side = CELL,
    .colour_box = 1,
    .colour_gain = 0.5F,
    .pull = 0.2F,
    .contrast_floor = 0.1F,
    .response_power = 0.8F,
    .rules = {.least_confidence = 0.38F, .coasting = 0.8F},
    .close_up_span = 32,
    .colours = {.reach = 1, .suspicion = 9, .prior = 1e-4F},
    .shifts = 2,
    .shift_reach = 1.4F,
    .moment_reach = 1.7F,
    .centre_rate = 0.15F,
    .size_rate = 0.05F,
    .aspect_rate = 0.045F,
    .colour_rate = 0.06F,
    .norm_rate = 0.04F,
    .least_to_learn = 0.38F,
};

static const Tuning CAMSHIFT_TUNING = {
    .context = 2.4F,
    .cell_side = 2,
    .colour_box = 0.85F,
    .colour_gain = 1,
    .pull = 0.5F,
    .contrast_floor = 0.02F,
    .rules = {.least_confidence = 0.32F, .coasting = 0.6F},
    .close_up_span = 20,
    .colours = {.reach = 1.15F, .suspicion = 30, .prior = 3e-5F},
    .shifts = 4,
    .shift_reach = 1.8F,
    .moment_reach = 2,
    .centre_rate = 0.43F,
    .size_rate = 0.13F,
    .aspect_rate = 0.23F,
    .colour_rate = 0.03F,
    .norm_rate = 0.055F,
    .least_to_learn = 0.25F,
};

static int probes_of(const TargetStep *step) {
    const Sighting *sighting = &step->target->sighting;
    if (step->elapsed > 0 && sighting->lost)
        return MOST_PROBES;
    return pursuit_surveys(sighting, step->elapsed) ? SURVEY_PROBES : 1;
}

/* How many of the steps go together. */
static int group_size(const TargetStep *steps, int count, int most_probes) {
    int size = 1;
    for (int probes = probes_of(steps); size < count && (probes += probes_of(&steps[size])) <= most_probes;)
        size++;
    return size;
}

static void begin(Pursuit *pursuit, const TargetStep *step, const Tuning *tuning) {
    Appearance *appearance = step->target->appearance.data;
    pursuit->tuning = tuning;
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

static Status run_pursuits(GpuStream *stream, const TargetStep *steps, int count, const Tuning *tuning) {
    const int most_probes = gpu_stream_device(stream)->kind == DEVICE_CPU ? 1
                            : tuning->has_filters                         ? FUSED_PROBES_AT_ONCE
                                                                          : CAMSHIFT_PROBES_AT_ONCE;
    Pursuit *pursuits = gpu_host_scratch(stream, (size_t)min_i(count, most_probes) * sizeof *pursuits);
    Sighting *results = gpu_host_scratch(stream, (size_t)count * sizeof *results);
    TRY(gpu_wait(stream));
    for (int first = 0, size; first < count; first += size) {
        size = group_size(steps + first, count - first, most_probes);
        for (int i = 0; i < size; i++)
            begin(&pursuits[i], &steps[first + i], tuning);
        TRY(run_group(stream, pursuits, size));
        for (int i = 0; i < size; i++)
            results[first + i] = pursuits[i].sighting;
    }
    for (int i = 0; i < count; i++)
        steps[i].target->sighting = results[i];
    return STATUS_OK;
}

static Status run_fused(GpuStream *stream, const TargetStep *steps, int count) {
    return run_pursuits(stream, steps, count, &FUSED_TUNING);
}

static Status run_camshift(GpuStream *stream, const TargetStep *steps, int count) {
    return run_pursuits(stream, steps, count, &CAMSHIFT_TUNING);
}

static void back_project(GpuStream *stream, const Target *target, Image frame, uint8_t *map) {
    const Appearance *appearance = target->appearance.data;
    GPU_RUN(stream, colour_back_project, {frame.width, frame.height}, frame, &appearance->levels,
            &appearance->colours, map);
}

const TrackMethod FUSED = {"fused", sizeof(Appearance), 2e-3, false, run_fused, back_project};
const TrackMethod CAMSHIFT = {"camshift",  offsetof(Appearance, filter), 2e-4, false, run_camshift,
                              back_project};
