/* How hard the flow estimator works. */
#pragma once

typedef struct {
    int finest_level;   /* the last level solved: 0 is full size, and each further one is half the last */
    int patch_size;     /* 4, 8, 12 or 16 */
    int patch_stride;   /* at least 1 */
    int passes;         /* of the search, at least 1; the first looks 2^(passes - 1) patches away */
    int iterations;     /* Gauss-Newton steps in a pass */
    int medians;        /* the first has its taps 2^medians pixels apart */
    int refinements;    /* variational rounds at the finest level; coarser levels take at most one */
    int refined_levels; /* how many levels, from the finest up, are refined */
    int sweeps;         /* of relaxation in a round */
} FlowSettings;

typedef enum { FLOW_FAST, FLOW_BALANCED, FLOW_ACCURATE, FLOW_PRESETS } FlowPreset;

extern const FlowSettings flow_presets[FLOW_PRESETS];

/* Jobs with the same one have much the same steps, so they batch well. */
const FlowSettings *flow_nearest_preset(const FlowSettings *settings);

/* Rough seconds on one CPU core for a pair of frames. */
double flow_cost(const FlowSettings *settings, int width, int height);
