/* POST /v1/register. */
#include "models/register/pair.h"

#include <glib.h>
#include <microhttpd.h>

#include "generated/api.h"
#include "server/base/feature.h"
#include "server/http/query.h"
#include "server/http/reply.h"
#include "server/ops/pre.h"
#include "server/register/fields.h"

static const char *const PARTS[] = {"a", "b", "mask_a", "mask_b", NULL};
enum { PART_COUNT = LENGTH_OF(PARTS) - 1 };

static Status add_mask(Request *request, Bytes file, int which, PairJob *job, Picture *pictures) {
    const int index = job->masks[which] = job->job.image_count++;
    const char *pre = g_steal_pointer(&request->pre); /* it is not for masks */
    TRY(decode_for_register(request, file, PARTS[2 + which], PIXELS_GREY, &pictures[index]));
    request->pre = pre;
    const Image image = pictures[which].image, mask = pictures[index].image;
    if (mask.width == image.width && mask.height == image.height)
        return STATUS_OK;
    return REFUSE(request, STATUS_INVALID, "size_mismatch", "%s is %dx%d, and must be %dx%d like its image.",
                  PARTS[2 + which], mask.width, mask.height, image.width, image.height);
}

static Status read_images(Request *request, PairJob *job, Picture *pictures) {
    Bytes files[PART_COUNT];
    TRY(uploads_named(request, PARTS, 2, files));
    if (job->drawing == DRAW_NOTHING && !files[2].data && !files[3].data)
        request->pre_movement = MOVEMENT_FRAMING;
    for (int which = 0; which < 2; which++) {
        const PixelNeed need = which == 0 && job->drawing == DRAW_WARPED ? PIXELS_NATIVE : PIXELS_GREY;
        TRY(decode_for_register(request, files[which], which ? "Image b" : "Image a", need,
                                &pictures[which]));
        job->has_alpha[which] = pictures[which].has_alpha;
        job->job.cost += register_cost(pictures[which].image);
        if (files[2 + which].data)
            TRY(add_mask(request, files[2 + which], which, job, pictures));
    }
    return STATUS_OK;
}

static Status alloc_drawing(Request *request, const Picture *pictures, PairJob *job, const char **format) {
    const bool overlay = job->drawing == DRAW_OVERLAY;
    const Raster model =
        overlay ? (Raster){{.channels = 3, .depth = DEPTH_U8}} : picture_raster(&pictures[0]);
    TRY(alloc_reply_raster(request, model, pictures[1].image.width, pictures[1].image.height, &job->picture,
                           format));
    if (overlay) {
        job->picture.image.channels = 3;
        job->picture.has_alpha = false;
    }
    return STATUS_OK;
}

static Vec2 point_to_sent(const Matrix *map, Vec2 point) {
    const Position sent = matrix_apply(map, (Position){point.x, point.y});
    return (Vec2){(float)sent.x, (float)sent.y};
}

static void result_to_sent(const Picture *pictures, PairJob *job) {
    const Matrix a = picture_to_sent(&pictures[0]), b = picture_to_sent(&pictures[1]);
    Registration *result = &job->result;
    result->matrix = matrix_normalised(matrix_product(b, matrix_product(result->matrix, matrix_inverse(a))));
    result->centre = matrix_apply(&a, result->centre);
    result->residual *= matrix_scale(&b, (Position){0, 0});
    for (int i = 0; job->points && i < result->inliers; i++)
        job->points[i] =
            (PointPair){point_to_sent(&a, job->points[i].a), point_to_sent(&b, job->points[i].b)};
}

static void add_points(cJSON *reply, const PointPair *points, int count) {
    cJSON *list = json_add_array(reply, "points");
    for (const PointPair *point = points; point < points + count; point++) {
        const float numbers[] = {point->a.x, point->a.y, point->b.x, point->b.y};
        cJSON *entry = json_add_array(list, NULL);
        for (int i = 0; i < LENGTH_OF(numbers); i++)
            json_add_fixed(entry, NULL, numbers[i], 2);
    }
}

Status route_register_pair(Request *request) {
    PairJob job = {{&PAIR_JOB, .image_count = 2},
                   query_register_options(request, "model"),
                   .drawing = (PairDrawing)query_choice(request, "output")};
    Picture pictures[PART_COUNT];
    const char *format = NULL;
    TRY(read_images(request, &job, pictures));
    if (job.drawing != DRAW_NOTHING)
        TRY(alloc_drawing(request, pictures, &job, &format));
    else if (query_boolean(request, "points"))
        TRY(POOL_ALLOC(&request->pool, job.points, MOST_BLOCKS));
    TRY(work_run(request, &job.job, pictures, job.job.image_count));
    if (request->pre)
        result_to_sent(pictures, &job);
    cJSON *reply = reply_object(request);
    json_add_registration(reply, &job.result);
    if (job.points)
        add_points(reply, job.points, job.result.inliers);
    if (!format)
        return reply_json(request, MHD_HTTP_OK, reply);
    reply_result_header(request, reply);
    return reply_image(request, job.picture.image, job.picture.has_alpha, format);
}

FEATURE(registration, .warm_up = {&PAIR_JOB});
