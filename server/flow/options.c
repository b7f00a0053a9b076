#include "server/flow/options.h"

#include "server/http/query.h"

/* 8K frames, solved at the size of 4K, take about 2 GB of working memory. */
enum {
    MOST_FRAME_PIXELS = 8192 * 4320,
    MOST_SOLVED_PIXELS = MOST_FRAME_PIXELS / 4,
    PATCH_STEP = 4,
    MOST_OVERLAP = 4
};

/* The ranges are those of api/flow.yaml, which the router applies to queries. */
static const struct {
    const char *name;
    size_t offset;
    int least, most;
} SETTINGS[] = {
    {"finest_level", offsetof(FlowSettings, finest_level), 0, 4},
    {"patch_size", offsetof(FlowSettings, patch_size), 4, 16},
    {"patch_stride", offsetof(FlowSettings, patch_stride), 1, 16},
    {"passes", offsetof(FlowSettings, passes), 1, 6},
    {"iterations", offsetof(FlowSettings, iterations), 0, 16},
    {"medians", offsetof(FlowSettings, medians), 0, 6},
    {"refinements", offsetof(FlowSettings, refinements), 0, 8},
    {"refined_levels", offsetof(FlowSettings, refined_levels), 1, 16},
    {"sweeps", offsetof(FlowSettings, sweeps), 1, 50},
};

static int setting_at(const FlowSettings *settings, int index) {
    return *(const int *)((const char *)settings + SETTINGS[index].offset);
}

static bool stride_suits_patch(const FlowSettings *settings) {
    return settings->patch_stride <= settings->patch_size &&
           settings->patch_stride * MOST_OVERLAP >= settings->patch_size;
}

bool flow_settings_valid(const FlowSettings *settings) {
    for (int i = 0; i < LENGTH_OF(SETTINGS); i++)
        if (setting_at(settings, i) < SETTINGS[i].least || setting_at(settings, i) > SETTINGS[i].most)
            return false;
    return settings->patch_size % PATCH_STEP == 0 && stride_suits_patch(settings);
}

Status flow_read_settings(Request *request, FlowSettings *settings) {
    *settings = flow_presets[query_choice(request, "preset")];
    for (int i = 0; i < LENGTH_OF(SETTINGS); i++)
        if (query_given(request, SETTINGS[i].name))
            *(int *)((char *)settings + SETTINGS[i].offset) = (int)query_integer(request, SETTINGS[i].name);
    const int size = settings->patch_size;
    if (size % PATCH_STEP != 0)
        return REFUSE(request, STATUS_INVALID, "bad_parameter", "patch_size must be 4, 8, 12 or 16, not %d.",
                      size);
    if (query_given(request, "patch_size") && !query_given(request, "patch_stride"))
        settings->patch_stride = size / 2;
    if (!stride_suits_patch(settings))
        return REFUSE(request, STATUS_INVALID, "bad_parameter",
                      "With patches of %d, patch_stride must be from %d to %d, not %d.", size,
                      size / MOST_OVERLAP, size, settings->patch_stride);
    return STATUS_OK;
}

Status flow_check_size(Request *request, const FlowSettings *settings, Image frame) {
    const size_t pixels = image_pixels(frame);
    if (pixels > MOST_FRAME_PIXELS)
        return REFUSE(request, STATUS_TOO_LARGE, "image_too_large",
                      "Flow takes frames of up to %d pixels, and this is %d x %d. Shrink it.",
                      MOST_FRAME_PIXELS, frame.width, frame.height);
    if (settings->finest_level == 0 && pixels > MOST_SOLVED_PIXELS)
        return REFUSE(
            request, STATUS_TOO_LARGE, "image_too_large",
            "Flow is solved at full size for up to %d pixels, and this is %d x %d. Add finest_level=1.",
            MOST_SOLVED_PIXELS, frame.width, frame.height);
    return STATUS_OK;
}

void flow_add_settings(cJSON *parent, const FlowSettings *settings) {
    cJSON *object = json_add_object(parent, "settings");
    for (int i = 0; i < LENGTH_OF(SETTINGS); i++)
        json_add_integer(object, SETTINGS[i].name, setting_at(settings, i));
}
