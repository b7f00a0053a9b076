#include "models/mosaic/mosaic.h"

#include "models/mosaic/place.h"

static const double LEAST_LEVERAGE =
    0.025; /* of the lens's radius; a move of a fifth of the frame gives that */
static const float LEAST_LENS_K = 0.003F; /* a smaller term is noise, and would only bend a long strip */

typedef struct {
    Rect box;
    DrawingMemory memory;
    float overlap;
} Drawing;

static bool is_accepted(const Addition *addition) {
    return addition->problem.status == STATUS_OK;
}

static Status prepare_drawing(GpuStream *stream, Addition *addition, Drawing *drawing) {
    Canvas *canvas = &addition->mosaic->canvas;
    if (!is_accepted(addition) ||
        registration_check(&addition->result, "This frame and the mosaic", &addition->problem) != STATUS_OK ||
        canvas_box_of(canvas, &addition->frame, &addition->result.matrix, &drawing->box,
                      &addition->problem) != STATUS_OK)
        return STATUS_OK;
    return canvas_reserve(stream, canvas, drawing->box);
}

static void commit(Addition *addition, const Drawing *drawing) {
    Mosaic *mosaic = addition->mosaic;
    mosaic->poses[mosaic->count++] = addition->result.matrix;
    mosaic->canvas.used = rect_union(mosaic->canvas.used, drawing->box);
    addition->result.overlap = drawing->overlap;
    addition->result.centre = bounds_centre(pyramid_bounds(&addition->frame.pyramid));
}

Status mosaics_add(GpuStream *stream, Addition *additions, int count) {
    Drawing *drawings = gpu_host_scratch(stream, (size_t)count * sizeof *drawings);
    if (!drawings)
        return gpu_wait(stream);
    for (int i = 0; i < count; i++)
        if (additions[i].mosaic->count == MOSAIC_MOST_FRAMES)
            (void)FAIL(&additions[i].problem, STATUS_TOO_LARGE, "canvas_full",
                       "A mosaic takes at most %d frames. Start another with this one.", MOSAIC_MOST_FRAMES);
    TRY(place_frames(stream, additions, count));
    for (int i = 0; i < count; i++)
        TRY(prepare_drawing(stream, &additions[i], &drawings[i]));
    for (int i = 0; i < count; i++)
        drawings[i].memory =
            (DrawingMemory){GPU_SCRATCH(stream, Levelling, 1), GPU_OUTPUT(stream, &drawings[i].overlap, 1)};
    GPU_EACH(stream, i, count) {
        const Addition *addition = &additions[i];
        if (is_accepted(addition))
            canvas_draw(stream, &addition->mosaic->canvas, &addition->frame, &addition->result.matrix,
                        drawings[i].box, drawings[i].memory);
    }
    TRY(gpu_wait(stream));
    for (int i = 0; i < count; i++)
        if (is_accepted(&additions[i]))
            commit(&additions[i], &drawings[i]);
    return STATUS_OK;
}

static double lens_weight(const Registration *result) {
    return result->verdict == VERDICT_MATCH ? result->lens_leverage * result->lens_leverage : 0;
}

/* The weighted median, since relief can pass for a lens in any one pair. */
bool lens_from_pairs(const Registration *results, int count, Image frame, float *lens_k) {
    double total = 0;
    for (int i = 0; i < count; i++)
        total += lens_weight(&results[i]);
    *lens_k = 0;
    if (!(sqrt(total) >= LEAST_LEVERAGE * lens_of(frame.width, frame.height, 0).radius))
        return false;
    float median = INFINITY;
    for (const Registration *result = results; result < results + count; result++) {
        double up_to = 0;
        for (int i = 0; i < count; i++)
            up_to += results[i].lens_k <= result->lens_k ? lens_weight(&results[i]) : 0;
        median = up_to >= total / 2 ? fminf(median, result->lens_k) : median;
    }
    *lens_k = fabsf(median) < LEAST_LENS_K ? 0 : median;
    return true;
}
