#include "models/mosaic/canvas.h"

#include "gpu/kernels/mosaic/canvas.h"
#include "gpu/kernels/mosaic/draw.h"
#include "models/image/warp.h"

enum { LEAST_WINDOW_SIDE = 16 };

static size_t rect_pixels(Rect rect) {
    return (size_t)rect.width * (size_t)rect.height;
}

/* The pixels whose centres lie within the bounds. What is endless or undefined reaches past any canvas. */
static Rect pixels_within(Bounds bounds) {
    const double far = 2 * CANVAS_MOST_SIDE;
    const int x = (int)ceil(fmin(fmax(bounds.left, -far), far)),
              y = (int)ceil(fmin(fmax(bounds.top, -far), far));
    return (Rect){x, y, (int)ceil(fmax(fmin(bounds.right, far), -far)) - x,
                  (int)ceil(fmax(fmin(bounds.bottom, far), -far)) - y};
}

static size_t band_bytes(const Canvas *canvas) {
    return (size_t)canvas->planes.bands.channels * (size_t)depth_bytes(canvas->planes.bands.depth);
}

static size_t pixel_bytes(const Canvas *canvas) {
    return band_bytes(canvas) + sizeof *canvas->planes.grey + sizeof *canvas->planes.centrality;
}

static size_t most_pixels(const Canvas *canvas) {
    const size_t by_bytes = CANVAS_MOST_BYTES / pixel_bytes(canvas);
    return by_bytes < canvas->style.most_pixels ? by_bytes : canvas->style.most_pixels;
}

Status canvas_box_of(const Canvas *canvas, const Frame *frame, const Matrix *matrix, Rect *box,
                     Problem *problem) {
    *box = pixels_within(bounds_mapped(pyramid_bounds(&frame->pyramid), matrix));
    const Rect all = rect_union(canvas->used, *box);
    if (max_i(all.width, all.height) <= CANVAS_MOST_SIDE && rect_pixels(all) <= most_pixels(canvas))
        return STATUS_OK;
    return FAIL(problem, STATUS_TOO_LARGE, "canvas_full",
                "This frame would take the canvas past its limit of %zu pixels, or %d a side. Start another "
                "mosaic with it.",
                most_pixels(canvas), CANVAS_MOST_SIDE);
}

/* Widens [*start, *start + *length) on each side where it passes the old stretch. */
static void add_slack(int old_start, int old_length, int *start, int *length) {
    const int slack = *length / 3, before = *start < old_start ? slack : 0;
    const int after = *start + *length > old_start + old_length ? slack : 0;
    *start -= before;
    *length += before + after;
}

/* Growing by a share of the size keeps the copying in proportion to the final size. */
static Rect grown_area(const Canvas *canvas, Rect box) {
    const Rect old = canvas->planes.area;
    Rect roomy = rect_union(old, box);
    if (old.width > 0) {
        add_slack(old.x, old.width, &roomy.x, &roomy.width);
        add_slack(old.y, old.height, &roomy.y, &roomy.height);
    }
    return rect_pixels(roomy) <= most_pixels(canvas) ? roomy : rect_union(canvas->used, box);
}

Status canvas_reserve(GpuStream *stream, Canvas *canvas, Rect box) {
    if (rect_pixels(rect_intersect(canvas->planes.area, box)) == rect_pixels(box))
        return STATUS_OK;
    const Rect area = grown_area(canvas, box);
    const size_t pixels = rect_pixels(area), padded = pixels + pixels % 2; /* which aligns the last plane */
    GpuBuffer memory = gpu_alloc(stream, padded * pixel_bytes(canvas));
    if (!memory.data)
        return gpu_wait(stream);
    float *grey = memory.data;
    uint16_t *centrality = (uint16_t *)(grey + padded);
    const Image bands = {centrality + padded, area.width, area.height, canvas->planes.bands.channels,
                         canvas->planes.bands.depth};
    const CanvasPlanes planes = {area, bands, grey, centrality};
    GPU_RUN(stream, move_canvas, {area.width, area.height}, canvas->planes, planes, canvas->used);
    const Status status = gpu_wait(stream);
    gpu_free(status == STATUS_OK ? &canvas->memory : &memory);
    TRY(status);
    canvas->memory = memory;
    canvas->planes = planes;
    return STATUS_OK;
}

void canvas_draw(GpuStream *stream, const Canvas *canvas, const Frame *frame, const Matrix *matrix, Rect box,
                 DrawingMemory memory) {
    const CanvasPlanes planes = canvas->planes;
    const MaskedPlane grey = frame->pyramid.levels[0];
    const Matrix to_planes = matrix_product(matrix_zoom(1, -planes.area.x, -planes.area.y), *matrix);
    const Matrix from_box = matrix_product(matrix_inverse(*matrix), matrix_zoom(1, box.x, box.y));
    GPU_RUN(stream, measure_seam, {1, 1}, planes, grey, frame->pyramid.lens, matrix_for_kernels(to_planes),
            memory.levelling, memory.overlap);
    GPU_RUN(stream, draw_frame, {box.width, box.height}, box.x, box.y, planes, frame->raster, grey,
            {matrix_for_kernels(from_box), frame->pyramid.lens}, memory.levelling, canvas->style.feather,
            canvas->style.gain);
}

bool canvas_window(GpuStream *stream, const Canvas *canvas, Bounds bounds, CanvasWindow *window) {
    const Rect area = rect_intersect(pixels_within(bounds), canvas->used);
    if (min_i(area.width, area.height) < LEAST_WINDOW_SIDE)
        return false;
    const MaskedPlane plane = scratch_masked_plane(stream, area.width, area.height);
    GPU_RUN(stream, crop_grey, {area.width, area.height}, canvas->planes, area.x, area.y, plane.data);
    *window = (CanvasWindow){grey_pyramid(stream, plane, 0), matrix_zoom(1, -area.x, -area.y)};
    return true;
}

void canvas_export(GpuStream *stream, const Canvas *canvas, Raster target) {
    const Rect used = canvas->used;
    GPU_RUN(stream, export_canvas, {used.width, used.height}, canvas->planes, used.x, used.y, target);
}

void canvas_clear(Canvas *canvas) {
    gpu_free(&canvas->memory);
    canvas->used = canvas->planes.area = (Rect){0};
}
