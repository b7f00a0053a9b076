#include "models/image/warp.h"
#include "models/mosaic/canvas.h"
#include "tests/check.h"
#include "tests/kernels/trial.h"

static void draw_random_frame(Trial *trial, Canvas *canvas) {
    GpuStream *stream = trial_stream(trial);
    const bool alpha = trial_int(trial, 0, 1);
    const Raster raster = {
        trial_image(trial, canvas->planes.bands.channels + alpha, canvas->planes.bands.depth), alpha};
    const Frame frame = {
        raster, grey_pyramid(stream, raster_to_plane(stream, raster, NULL), trial_float(trial, -0.2F, 0.1F))};
    const Matrix turn = matrix_rotation(trial_float(trial, -3, 3));
    const float x = trial_float(trial, -40, 40), y = trial_float(trial, -40, 40);
    const Matrix matrix = matrix_product(matrix_zoom(1.5, x, y), turn);
    Rect box;
    assert_int_equal(canvas_box_of(canvas, &frame, &matrix, &box, &(Problem){0}), STATUS_OK);
    assert_int_equal(canvas_reserve(stream, canvas, box), STATUS_OK);
    canvas_draw(stream, canvas, &frame, &matrix, box,
                (DrawingMemory){GPU_SCRATCH(stream, Levelling, 1), TRIAL_OUTPUT(trial, float, 1)});
    canvas->used = rect_union(canvas->used, box);
}

/* Only floats get a gain, since its last bit could tip the rounding of an integer. */
WAITING_CASE(mosaic_canvas, 1e-5) {
    GpuStream *stream = trial_stream(trial);
    const Depth depth = (Depth)trial_int(trial, DEPTH_U8, DEPTH_F32);
    Canvas canvas = {{trial_int(trial, 0, 1), depth == DEPTH_F32, 1 << 20}};
    canvas.planes.bands = (Image){.channels = trial_int(trial, 1, 5), .depth = depth};
    for (int i = 0; i < 4; i++)
        draw_random_frame(trial, &canvas);
    Raster picture = raster_like((Raster){canvas.planes.bands}, canvas.used.width, canvas.used.height);
    picture.image.data = trial_output(trial, image_bytes(picture.image), depth == DEPTH_F32);
    canvas_export(stream, &canvas, picture);
    CanvasWindow window;
    if (canvas_window(stream, &canvas, (Bounds){-50, -50, 50, 50}, &window)) {
        const MaskedPlane grey = window.pyramid.levels[0];
        trial_check_device(trial, grey.data, sizeof(float) * grey.width * grey.height, true);
    }
    assert_int_equal(gpu_wait(stream), STATUS_OK);
    canvas_clear(&canvas);
}
