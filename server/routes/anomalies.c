/* POST /v1/anomalies. */
#include <glib.h>
#include <microhttpd.h>

#include "generated/api.h"
#include "models/anomalies/rx.h"
#include "server/base/feature.h"
#include "server/http/query.h"
#include "server/http/reply.h"
#include "server/http/work.h"
#include "server/ops/pre.h"

static Status read_options(Request *request, RxOptions *options) {
    const int window = (int)query_integer(request, "window"), guard = (int)query_integer(request, "guard");
    if (guard > 0 && window == 0)
        return REFUSE(request, STATUS_INVALID, "bad_parameter", "guard needs a window.");
    *options = (RxOptions){window, guard > 0 ? guard : window / 3 | 1, query_number(request, "false_alarm")};
    return STATUS_OK;
}

static void add_anomaly(cJSON *list, const Anomaly *anomaly, const Picture *picture) {
    const Matrix map = picture_corners_to_sent(picture);
    const Rect seen = anomaly->box;
    const Bounds box =
        bounds_mapped((Bounds){seen.x, seen.y, seen.x + seen.width, seen.y + seen.height}, &map);
    const div_t place = div(anomaly->peak.pixel, picture->image.width);
    const Position centre = matrix_apply(&map, (Position){place.rem + 0.5, place.quot + 0.5});
    const Outlier peak = anomaly->peak;
    cJSON *entry = json_add_object(list, NULL);
    json_add_box(entry, "box", box.left, box.top, box.right - box.left, box.bottom - box.top);
    json_add_integer(entry, "pixels", llround(fmax(anomaly->pixels * map.m[0] * map.m[4], 1)));
    json_add_fixed(entry, "score", peak.score, 3);
    json_add_fixed(entry, "peak", copysignf(sqrtf(peak.score), peak.contrast), 3);
    json_add_integer(entry, "x", (int64_t)centre.x);
    json_add_integer(entry, "y", (int64_t)centre.y);
    json_add_integer(entry, "band", peak.band);
    json_add_significant(entry, "contrast", peak.contrast, 6);
}

static Status reply_anomalies(Request *request, RxJob *job, const Picture *picture) {
    int *parents;
    Anomaly *anomalies;
    TRY(POOL_ALLOC(&request->pool, parents, job->outlier_count + 1));
    TRY(POOL_ALLOC(&request->pool, anomalies, job->outlier_count + 1));
    const int total =
        group_outliers(job->outliers, job->outlier_count, picture->image.width, parents, anomalies);
    cJSON *reply = reply_object(request), *list = json_add_array(reply, "anomalies");
    for (int i = 0; i < MIN(total, query_integer(request, "top")); i++)
        add_anomaly(list, &anomalies[i], picture);
    json_add_integer(reply, "total", total);
    json_add_fixed(reply, "threshold", job->threshold, 3);
    json_add_integer(reply, "rank", job->rank);
    json_add_integer(reply, "pixels", (int64_t)job->pixels);
    return reply_json(request, MHD_HTTP_OK, reply);
}

Status route_find_anomalies(Request *request) {
    RxJob job = {{&RX_JOB}};
    Picture picture;
    TRY(read_options(request, &job.options));
    const bool as_map = g_str_equal(query_text(request, "output"), "map");
    request->pre_movement = as_map ? MOVEMENT_NONE : MOVEMENT_FRAMING;
    TRY(work_decode_only(request, PIXELS_NATIVE, &picture));
    const Image image = picture.image;
    job.has_alpha = picture.has_alpha;
    TRY(rx_check(&job, (Raster){image, job.has_alpha}, &request->problem));
    if (as_map)
        TRY(POOL_ALLOC(&request->pool, job.map, image_pixels(image)));
    else
        TRY(POOL_ALLOC(&request->pool, job.outliers, rx_outlier_room(image)));
    TRY(work_run(request, &job.job, &picture, 1));
    if (job.map)
        return reply_image(request, (Image){job.map, image.width, image.height, 1, DEPTH_F32}, false, "tiff");
    return reply_anomalies(request, &job, &picture);
}

FEATURE(anomalies);
