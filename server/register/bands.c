/* POST /v1/bands. */
#include "models/register/bands.h"

#include <glib.h>
#include <microhttpd.h>

#include "generated/api.h"
#include "server/base/feature.h"
#include "server/base/limits.h"
#include "server/http/query.h"
#include "server/http/reply.h"
#include "server/register/fields.h"

static Status refuse_count(Request *request, int count) {
    return REFUSE(request, STATUS_INVALID, "band_count",
                  "This request has %d band(s). Send 2 to %d, as one file each or as one TIFF.", count,
                  MOST_BANDS);
}

/* `all` gets the number of bands, and the depth that holds any of their values. */
static Status read_bands(Request *request, BandsJob *job, Picture *pictures, Image *all) {
    TRY(uploads_read(request));
    const int files = job->job.image_count = request->upload_count;
    if (files > MOST_BANDS)
        return refuse_count(request, files);
    for (int i = 0; i < files; i++) {
        TRY(decode_for_register(request, request->uploads[i].bytes, request_printf(request, "File %d", i),
                                PIXELS_NATIVE, &pictures[i]));
        all->channels += raster_bands(picture_raster(&pictures[i]));
        all->depth = MAX(all->depth, pictures[i].image.depth);
    }
    if (all->channels < 2 || all->channels > MOST_BANDS)
        return refuse_count(request, all->channels);
    job->count = files > 1 ? files : all->channels;
    for (int i = 0; i < job->count; i++) {
        const Picture *picture = &pictures[files > 1 ? i : 0];
        job->bands[i].has_alpha = picture->has_alpha;
        job->job.cost += 2 * register_cost(picture->image);
    }
    if (job->reference >= job->count)
        return REFUSE(request, STATUS_INVALID, "bad_parameter",
                      "reference=%d is past the last band, which is %d.", job->reference, job->count - 1);
    return STATUS_OK;
}

Status route_align_bands(Request *request) {
    Band bands[MOST_BANDS];
    Picture pictures[MOST_BANDS];
    BandsJob job = {{&BANDS_JOB, .group = request},
                    query_register_options(request, "model"),
                    bands,
                    .reference = (int)query_integer(request, "reference"),
                    .interpolation = (Interpolation)query_choice(request, "interpolation")};
    Raster all = {0};
    const char *format = NULL;
    TRY(read_bands(request, &job, pictures, &all.image));
    const Image reference = pictures[job.job.image_count > 1 ? job.reference : 0].image;
    if (g_str_equal(query_text(request, "output"), "stack"))
        TRY(alloc_reply_raster(request, all, reference.width, reference.height, &job.stack, &format));
    TRY(work_run(request, &job.job, pictures, job.job.image_count));
    if (format)
        return reply_image(request, job.stack.image, job.stack.has_alpha, format);
    cJSON *reply = reply_object(request);
    json_add_integer(reply, "reference", job.reference);
    cJSON *list = json_add_array(reply, "bands");
    for (const Band *band = bands; band < bands + job.count; band++) {
        cJSON *entry = json_add_object(list, NULL);
        json_add_registration(entry, &band->result);
        json_add_integer(entry, "via", band->via);
    }
    return reply_json(request, MHD_HTTP_OK, reply);
}

FEATURE(bands);
