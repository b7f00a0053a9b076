#include "models/track/draw.h"

#include "gpu/kernels/track/draw.h"

enum { PIXELS_FOR_A_THICKER_LINE = 400 };

static void draw_target(GpuStream *stream, const Sighting *sighting, Image picture) {
    static const PatchPixel colours[] = {0x40ff00, 0x00d0ff, 0xff40ff, 0xffd000, 0x4040ff, 0xffffff};
    const Rect window = box_pixels(sighting->window, picture);
    const int thickness = 1 + min_i(picture.width, picture.height) / PIXELS_FOR_A_THICKER_LINE;
    GPU_RUN(stream, overlay_window, {window.width, window.height, thickness}, window.x, window.y,
            picture.width, colours[(uint32_t)sighting->id % LENGTH_OF(colours)], sighting->lost,
            picture.data);
}

void track_draw(GpuStream *stream, const TrackMethod *method, const Target *targets, int count, Image frame,
                Image picture) {
    if (picture.channels == 1) {
        gpu_zero(stream, picture.data, image_bytes(picture));
        for (int i = 0; i < count; i++)
            method->back_project(stream, &targets[i], frame, picture.data);
        return;
    }
    Levels *levels = GPU_SCRATCH(stream, Levels, 1);
    patches_measure_levels(
        stream, frame,
        (View){.ux = (float)frame.width / CLOSE_UP_SIDE, .vy = (float)frame.height / CLOSE_UP_SIDE}, levels);
    GPU_RUN(stream, overlay_frame, {frame.width, frame.height}, frame, levels, picture.data);
    for (int i = 0; i < count; i++)
        draw_target(stream, &targets[i].sighting, picture);
}
