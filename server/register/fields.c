#include "server/register/fields.h"

#include <glib.h>

#include "models/image/warp.h"
#include "server/http/query.h"
#include "server/http/reply.h"

RegisterOptions query_register_options(const Request *request, const char *model) {
    return (RegisterOptions){.model = (TransformModel)query_choice(request, model),
                             .search = (SearchReach)query_choice(request, "search"),
                             .phase_correlation = g_strcmp0(query_text(request, "correlation"), "phase") == 0,
                             .cost = (BlockCost)query_choice(request, "cost"),
                             .refine = query_boolean(request, "refine")};
}

static Status decode_named(Request *request, Bytes file, const char *name, PixelNeed need, Picture *picture) {
    const Status status = work_decode(request, file, need, picture);
    if (status == STATUS_OK)
        return STATUS_OK;
    return REFUSE(request, status, request->problem.code, "%s: %s", name,
                  request_printf(request, "%s", request->problem.detail));
}

Status decode_for_register(Request *request, Bytes file, const char *name, PixelNeed need, Picture *picture) {
    TRY(decode_named(request, file, name, need, picture));
    return register_check_size(picture->image, name, &request->problem);
}

Status alloc_reply_raster(Request *request, Raster model, int width, int height, Raster *raster,
                          const char **format) {
    const int bands = raster_bands(model);
    const bool suits_png = model.image.depth != DEPTH_F32 && (bands == 1 || bands == 3);
    *format = query_given(request, "format") ? query_text(request, "format") : suits_png ? "png" : "tiff";
    const bool jpeg = g_str_equal(*format, "jpeg");
    if (!g_str_equal(*format, "tiff") && (!suits_png || (jpeg && model.image.depth != DEPTH_U8)))
        return REFUSE(request, STATUS_INVALID, "bad_parameter",
                      "format=%s cannot hold this image, which has %d band(s) of %d bits. Use format=tiff.",
                      *format, bands, 8 * depth_bytes(model.image.depth));
    *raster = jpeg ? (Raster){{NULL, width, height, bands, DEPTH_U8}} : raster_like(model, width, height);
    uint8_t *pixels;
    TRY(POOL_ALLOC(&request->pool, pixels, image_bytes(raster->image)));
    raster->image.data = pixels;
    return STATUS_OK;
}

/* A homography's last row is tiny, so entries keep significant digits rather than decimal places. */
void json_add_matrix(cJSON *parent, const char *key, const Matrix *matrix) {
    cJSON *rows = json_add_array(parent, key);
    for (const double *row = matrix->m; row < matrix->m + 9; row += 3) {
        cJSON *entries = json_add_array(rows, NULL);
        for (int i = 0; i < 3; i++)
            json_add_significant(entries, NULL, row[i], 10);
    }
}

static void add_xy(cJSON *parent, const char *key, double x, double y, int decimals) {
    cJSON *pair = json_add_object(parent, key);
    json_add_fixed(pair, "x", x, decimals);
    json_add_fixed(pair, "y", y, decimals);
}

void json_add_registration(cJSON *parent, const Registration *result) {
    const LocalShape shape = matrix_shape(&result->matrix, result->centre);
    const Position moved = matrix_apply(&result->matrix, result->centre);
    json_add_matrix(parent, "matrix", &result->matrix);
    add_xy(parent, "centre", result->centre.x, result->centre.y, 4);
    add_xy(parent, "shift", moved.x - result->centre.x, moved.y - result->centre.y, 4);
    json_add_fixed(parent, "angle", shape.degrees, 5);
    add_xy(parent, "scale", shape.scale_x, shape.scale_y, 7);
    json_add_fixed(parent, "shear", shape.shear, 7);
    json_add_integer(parent, "inliers", result->inliers);
    json_add_integer(parent, "blocks", result->blocks);
    json_add_fixed(parent, "residual", result->residual, 3);
    json_add_fixed(parent, "overlap", result->overlap, 4);
}

void reply_result_header(Request *request, const cJSON *result) {
    reply_header(request, "Sightd-Result", request_keep(request, cJSON_PrintUnformatted(result)));
}
