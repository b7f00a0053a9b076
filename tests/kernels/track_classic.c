#include "gpu/kernels/track/classic.h"
#include "tests/kernels/trial.h"

static Rect random_window(Trial *trial, Image frame) {
    const int x = trial_int(trial, 0, frame.width - 1), y = trial_int(trial, 0, frame.height - 1);
    return (Rect){x, y, trial_size(trial, 1, frame.width - x), trial_size(trial, 1, frame.height - y)};
}

KERNEL_CASE(classic_tracking, 0) {
    GpuStream *stream = trial_stream(trial);
    const Image frame = trial_int(trial, 0, 1)
                            ? trial_image(trial, 3, DEPTH_U8)
                            : trial_scene(trial, trial_int(trial, 0, 9), 150, 110, 3, 0, 0);
    HueModel *model = TRIAL_OUTPUT(trial, HueModel, 1);
    GPU_RUN(stream, hue_learn, {1, 1}, frame, random_window(trial, frame), model);
    const Rect window = random_window(trial, frame);
    const bool add_margin = trial_int(trial, 0, 1);
    GPU_RUN(stream, hue_shift, {1, 1}, frame, model, window, MOST_SHIFTS, add_margin,
            TRIAL_OUTPUT(trial, Shifted, 1));
}
