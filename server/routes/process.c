/* POST /v1/process. */
#include <glib.h>
#include <microhttpd.h>

#include "generated/api.h"
#include "server/base/feature.h"
#include "server/http/query.h"
#include "server/http/reply.h"
#include "server/ops/pre.h"
#include "server/ops/switch.h"

static void add_numbers(cJSON *reply, const Chain *chain, const double *numbers) {
    const char *const *fields = chain->steps[chain->count - 1].op->fields;
    const int row_length = chain->target.width * (int)sizeof(float) / (int)sizeof(double);
    const int field_count = (int)g_strv_length((char **)fields), each = row_length / field_count;
    for (int field = 0; field < field_count; field++) {
        cJSON *channels = json_add_array(reply, fields[field]);
        for (int channel = 0; channel < chain->target.height; channel++) {
            cJSON *parent = each > 1 ? json_add_array(channels, NULL) : channels;
            for (int i = 0; i < each; i++)
                json_add_significant(parent, NULL, numbers[channel * row_length + field * each + i], 12);
        }
    }
}

static Status reply_result(Request *request, const Chain *chain, Image result) {
    if (chain_yields(chain) == YIELDS_NUMBERS) {
        cJSON *reply = reply_object(request);
        add_numbers(reply, chain, result.data);
        return reply_json(request, MHD_HTTP_OK, reply);
    }
    const char *format = query_text(request, "format");
    const bool suits_png =
        result.depth != DEPTH_F32 && result.channels - chain->has_alpha == (result.channels < 3 ? 1 : 3);
    if (!format || !g_str_equal(format, "raw"))
        return reply_image(request, result, chain->has_alpha, format ? format : suits_png ? "png" : "tiff");
    reply_header(request, "X-Image",
                 request_printf(request, "%dx%dx%d:%s", result.width, result.height, result.channels,
                                depth_name(result.depth)));
    return reply_bytes(request, MHD_HTTP_OK, "application/octet-stream",
                       bytes_of(result.data, image_bytes(result)));
}

Status route_process(Request *request) {
    Chain chain;
    Picture pictures[2] = {0};
    request->pre_movement = MOVEMENT_ANY;
    TRY(chain_parse(query_given(request, "ops") ? query_text(request, "ops") : "", &chain,
                    &request->problem));
    TRY(chain.with_second ? work_decode_pair(request, PIXELS_NATIVE, pictures)
                          : work_decode_only(request, PIXELS_NATIVE, pictures));
    TRY(pre_plan_chain(request, &chain, &pictures[0], &pictures[1]));
    Image result = chain.target;
    if (!(result.data = pool_alloc(&request->pool, image_bytes(result))))
        return pool_failure(&request->pool);
    TRY(switch_run(request, &chain, pictures, result.data));
    reply_header(request, "X-Device", request->device->backend->name);
    return reply_result(request, &chain, result);
}

FEATURE(operators);
