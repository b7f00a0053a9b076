#include "server/register/mosaic.h"

#include <glib.h>

#include "server/base/config.h"
#include "server/http/query.h"
#include "server/http/reply.h"

/* An option of `auto` is on for photos. Deeper samples are measurements. */
static bool option_is_on(const Request *request, const char *name, Depth depth) {
    const char *value = query_text(request, name);
    return g_str_equal(value, "auto") ? depth == DEPTH_U8 : g_str_equal(value, "on");
}

MosaicSettings mosaic_settings(const Request *request, Raster first) {
    const Image image = first.image;
    return (MosaicSettings){image.width,
                            image.height,
                            raster_bands(first),
                            image.depth,
                            query_choice(request, "transform"),
                            query_choice(request, "search"),
                            option_is_on(request, "feather", image.depth),
                            option_is_on(request, "gain", image.depth),
                            query_given(request, "lens"),
                            (float)query_number(request, "lens")};
}

Mosaic *mosaic_new(const MosaicSettings *settings) {
    Mosaic *mosaic = g_new0(Mosaic, 1);
    mosaic->options =
        (RegisterOptions){(TransformModel)settings->model, (SearchReach)settings->search, .refine = true};
    mosaic->lens_k = settings->lens_k;
    mosaic->canvas = (Canvas){{settings->feather, settings->gain, (size_t)config.max_megapixels * 1000000},
                              {.bands = {.channels = settings->bands, .depth = (Depth)settings->depth}}};
    return mosaic;
}

void mosaic_free(Mosaic *mosaic) {
    if (mosaic)
        canvas_clear(&mosaic->canvas);
    g_free(mosaic);
}

Status mosaic_check_frame(Request *request, const MosaicSettings *settings, Raster frame, const char *name,
                          Status status) {
    const Image image = frame.image;
    if (image.width == settings->width && image.height == settings->height &&
        raster_bands(frame) == settings->bands && image.depth == (Depth)settings->depth)
        return STATUS_OK;
    return REFUSE(request, status, "frame_size",
                  "%s is %dx%d with %d band(s) of %d bits, and must be like the first: %dx%d with %d of %d.",
                  name, image.width, image.height, raster_bands(frame), 8 * depth_bytes(image.depth),
                  settings->width, settings->height, settings->bands,
                  8 * depth_bytes((Depth)settings->depth));
}

void json_add_mosaic(cJSON *parent, const Mosaic *mosaic) {
    const Rect used = mosaic->canvas.used;
    json_add_fixed(parent, "lens", mosaic->lens_k, 7);
    json_add_box(parent, "canvas", used.x, used.y, used.width, used.height);
}

Status reply_mosaic(Request *request, const Mosaic *mosaic, const cJSON *summary) {
    const Canvas *canvas = &mosaic->canvas;
    MosaicExportJob job = {{&MOSAIC_EXPORT_JOB}, mosaic};
    const char *format;
    TRY(alloc_reply_raster(request, (Raster){canvas->planes.bands}, canvas->used.width, canvas->used.height,
                           &job.picture, &format));
    job.job.cost = 3e-9 * (double)image_bytes(job.picture.image);
    TRY(work_run(request, &job.job, NULL, 0));
    reply_result_header(request, summary);
    return reply_image(request, job.picture.image, job.picture.has_alpha, format);
}
