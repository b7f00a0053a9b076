#include "models/image/convert.h"
#include "tests/kernels/trial.h"

KERNEL_CASE(convert, 0) {
    for (int channels = 1; channels <= 4; channels++) {
        for (Depth depth = DEPTH_U8; depth <= DEPTH_F32; depth++) {
            const Image source = trial_image(trial, channels, depth);
            image_to_grey(trial_stream(trial), source, 0.5F,
                          TRIAL_OUTPUT(trial, float, image_pixels(source)));
            const Image rgb = image_as_rgb8(trial_stream(trial), source);
            trial_check_device(trial, rgb.data, image_bytes(rgb), false);
            const Image bytes = image_as_bytes(trial_stream(trial), source);
            trial_check_device(trial, bytes.data, image_bytes(bytes), false);
        }
    }
}
