#include "models/image/resize.h"
#include "tests/kernels/trial.h"

KERNEL_CASE(resize_area, 0) {
    for (int channels = 1; channels <= 4; channels++) {
        for (Depth depth = DEPTH_U8; depth <= DEPTH_F32; depth++) {
            const Image source = trial_image(trial, channels, depth);
            Image target = {NULL, trial_size(trial, 1, 90), trial_size(trial, 1, 90)};
            target.channels = trial_int(trial, 0, 1) ? channels : 1;
            target.depth = (Depth)trial_int(trial, DEPTH_U8, DEPTH_F32);
            target.data = trial_output(trial, image_bytes(target), target.depth == DEPTH_F32);
            image_resize(trial_stream(trial), source, 0.5F, target);
        }
    }
}
