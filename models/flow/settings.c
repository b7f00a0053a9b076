#include "models/flow/settings.h"

// clang-format off
const FlowSettings flow_presets[FLOW_PRESETS] = {
    /*                 level  size  stride  passes  iterations  medians  refinements  levels  sweeps */
    [FLOW_FAST] =     {2,     8,    4,      2,      3,          3,       1,           1,      10},
    [FLOW_BALANCED] = {1,     8,    4,      3,      3,          4,       1,           16,     14},
    [FLOW_ACCURATE] = {0,     8,    4,      3,      4,          5,       3,           16,     20},
};
// clang-format on

const FlowSettings *flow_nearest_preset(const FlowSettings *settings) {
    const FlowSettings *preset = &flow_presets[FLOW_FAST];
    while (preset->finest_level > settings->finest_level)
        preset++;
    return preset;
}

double flow_cost(const FlowSettings *settings, int width, int height) {
    /* Nanoseconds for a pixel, over both directions and all levels. */
    const double full_size = 6, fixed = 80, patch_pixel = 2, median = 16, round = 40, sweep = 1;
    const double overlap = (double)settings->patch_size / settings->patch_stride;
    const double solved =
        fixed + patch_pixel * overlap * overlap * settings->passes * (2 + settings->iterations) +
        median * settings->medians + settings->refinements * (round + sweep * settings->sweeps);
    return 1e-9 * width * height * (full_size + solved / (1 << 2 * settings->finest_level));
}
