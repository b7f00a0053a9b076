/* POST /v1/mosaic: a whole run of frames in one request. */
#include <glib.h>
#include <microhttpd.h>

#include "generated/api.h"
#include "server/base/config.h"
#include "server/http/query.h"
#include "server/http/reply.h"
#include "server/register/mosaic.h"

enum { MOST_SEGMENT_FRAMES = 100, MOST_SEGMENT_IMAGES = 4 /* times the pixels of the largest image */ };

static Status read_frames(Request *request, Picture *pictures, SegmentFrame *frames,
                          MosaicSettings *settings) {
    const int count = request->upload_count;
    for (int i = 0; i < count; i++) {
        const char *name = request_printf(request, "Frame %d", i);
        TRY(decode_for_register(request, request->uploads[i].bytes, name, PIXELS_NATIVE, &pictures[i]));
        if (i == 0)
            *settings = mosaic_settings(request, picture_raster(pictures));
        TRY(mosaic_check_frame(request, settings, picture_raster(&pictures[i]), name, STATUS_INVALID));
        if (image_pixels(pictures[i].image) * (size_t)count >
            (size_t)MOST_SEGMENT_IMAGES * config.max_megapixels * 1000000)
            return REFUSE(request, STATUS_TOO_LARGE, "too_many_frames",
                          "One request takes %d megapixels of frames. Use a mosaic session.",
                          MOST_SEGMENT_IMAGES * config.max_megapixels);
        frames[i].has_alpha = pictures[i].has_alpha;
    }
    return STATUS_OK;
}

static void add_frames(cJSON *reply, const SegmentFrame *frames, int count) {
    cJSON *list = json_add_array(reply, "frames");
    for (int i = 0; i < count; i++) {
        if (frames[i].problem.status == STATUS_OK) {
            cJSON *entry = json_add_object(list, NULL);
            json_add_integer(entry, "frame", i);
            json_add_registration(entry, &frames[i].result);
        }
    }
}

static void add_refusals(cJSON *reply, const SegmentFrame *frames, int count, bool with_details) {
    cJSON *list = json_add_array(reply, "refused");
    for (int i = 0; i < count; i++) {
        if (frames[i].problem.status == STATUS_OK)
            continue;
        cJSON *entry = json_add_object(list, NULL);
        json_add_integer(entry, "frame", i);
        json_add_text(entry, "code", frames[i].problem.code);
        if (with_details)
            json_add_text(entry, "detail", frames[i].problem.detail);
    }
}

static void release_mosaic(void *mosaic) {
    mosaic_free(mosaic);
}

Status route_build_mosaic(Request *request) {
    TRY(uploads_read(request));
    const int count = request->upload_count;
    if (count < 2 || count > MOST_SEGMENT_FRAMES)
        return REFUSE(request, count < 2 ? STATUS_INVALID : STATUS_TOO_LARGE,
                      count < 2 ? "missing_image" : "too_many_frames",
                      "This request has %d frame(s). Send 2 to %d, or use a mosaic session.", count,
                      MOST_SEGMENT_FRAMES);
    Picture pictures[MOST_SEGMENT_FRAMES];
    SegmentFrame *frames;
    MosaicSettings settings;
    TRY(POOL_ALLOC(&request->pool, frames, count));
    TRY(read_frames(request, pictures, frames, &settings));
    Mosaic *mosaic = pool_defer(&request->pool, release_mosaic, mosaic_new(&settings));
    SegmentJob job = {{&SEGMENT_JOB, request, 5 * count * register_cost(pictures[0].image)},
                      mosaic,
                      !settings.lens_known,
                      frames};
    TRY(work_run(request, &job.job, pictures, count));
    if (mosaic->count < 2)
        return REFUSE(request, frames[1].problem.status, frames[1].problem.code,
                      "No frame joins the first. Frame 1: %s", frames[1].problem.detail);
    const bool as_json = g_str_equal(query_text(request, "output"), "json");
    cJSON *reply = reply_object(request);
    json_add_mosaic(reply, mosaic);
    add_refusals(reply, frames, count, as_json);
    if (!as_json)
        return reply_mosaic(request, mosaic, reply);
    add_frames(reply, frames, count);
    return reply_json(request, MHD_HTTP_OK, reply);
}
