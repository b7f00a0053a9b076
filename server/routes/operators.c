/* GET /v1/operators and /v1/operators/costs. */
#include <glib.h>
#include <microhttpd.h>

#include "generated/api.h"
#include "models/ops/costs.h"
#include "server/http/reply.h"

static void add_argument(cJSON *list, const Argument *argument) {
    static const char *const kinds[] = {[ARGUMENT_NUMBER] = "number",
                                        [ARGUMENT_INTEGER] = "integer",
                                        [ARGUMENT_ODD] = "odd",
                                        [ARGUMENT_CHOICE] = "choice",
                                        [ARGUMENT_OPERAND] = "operand"};
    cJSON *entry = json_add_object(list, NULL);
    json_add_text(entry, "name", argument->name);
    json_add_text(entry, "type", kinds[argument->kind]);
    json_add_text(entry, "help", argument->help);
    json_add_bool(entry, "required", argument->fallback == REQUIRED);
    if (argument->choices) {
        cJSON *choices = json_add_array(entry, "choices");
        for (const char *const *choice = argument->choices; *choice; choice++)
            json_add_text(choices, NULL, *choice);
    } else {
        json_add_significant(entry, "minimum", argument->low, 9);
        json_add_significant(entry, "maximum", argument->high, 9);
    }
    if (isfinite(argument->fallback) && argument->choices)
        json_add_text(entry, "default", argument->choices[(int)argument->fallback]);
    else if (isfinite(argument->fallback))
        json_add_significant(entry, "default", argument->fallback, 9);
}

static void add_operator(cJSON *list, const Operator *op) {
    static const char *const takes[] = {
        [TAKES_ANY] = "any", [TAKES_COLOUR] = "colour", [TAKES_PLANE] = "plane", [TAKES_GREY8] = "gray8"};
    static const char *const yields[] = {
        [YIELDS_IMAGE] = "image", [YIELDS_ARRAY] = "array", [YIELDS_NUMBERS] = "numbers"};
    cJSON *entry = json_add_object(list, NULL);
    json_add_text(entry, "name", op->name);
    json_add_text(entry, "help", op->help);
    json_add_text(entry, "example", op->example);
    json_add_text(entry, "takes", takes[op->takes]);
    json_add_text(entry, "yields", yields[op->yields]);
    json_add_bool(entry, "pointwise", op->instruct != NULL);
    json_add_bool(entry, "moves", op->movement != MOVEMENT_NONE);
    json_add_bool(entry, "switched", !op->inexact);
    cJSON *arguments = json_add_array(entry, "arguments");
    for (int i = 0; i < operator_argument_count(op); i++)
        add_argument(arguments, &op->arguments[i]);
}

Status route_list_operators(Request *request) {
    cJSON *reply = reply_object(request), *list = json_add_array(reply, "operators");
    for (int i = 0; operator_at(i); i++)
        add_operator(list, operator_at(i));
    cJSON *limits = json_add_object(reply, "limits");
    json_add_integer(limits, "operators", MOST_CHAIN_STEPS);
    json_add_integer(limits, "characters", MOST_CHAIN_BYTES);
    json_add_integer(limits, "core_seconds", MOST_CHAIN_SECONDS);
    json_add_integer(limits, "megabytes", MOST_CHAIN_MEGABYTES);
    return reply_json(request, MHD_HTTP_OK, reply);
}

static int by_name_and_size(const void *left, const void *right) {
    const CostRow *a = left, *b = right;
    const size_t a_bytes = image_bytes(a->source), b_bytes = image_bytes(b->source);
    const int order = strcmp(a->name, b->name);
    return order ? order : (a_bytes > b_bytes) - (a_bytes < b_bytes);
}

static void add_cost(cJSON *list, const CostRow *row) {
    static const char *const devices[] = {[DEVICE_CPU] = "cpu", [DEVICE_CUDA] = "cuda"};
    cJSON *entry = json_add_object(list, NULL);
    json_add_text(entry, "stage", row->name);
    json_add_integer(entry, "pixels", (int64_t)image_pixels(row->source));
    json_add_integer(entry, "channels", row->source.channels);
    json_add_text(entry, "depth", depth_name(row->source.depth));
    for (int kind = 0; kind < DEVICE_KINDS; kind++) {
        const Timing *timing = &row->timings[kind];
        if (timing->count == 0)
            continue;
        cJSON *figures = json_add_object(entry, devices[kind]);
        json_add_integer(figures, "count", timing->count);
        json_add_fixed(figures, "mean_us", 1e6 * timing->mean, 2);
        json_add_fixed(figures, "deviation_us", 1e6 * sqrt(timing->variance), 2);
    }
}

Status route_list_operator_costs(Request *request) {
    CostRow *rows;
    TRY(POOL_ALLOC(&request->pool, rows, MOST_COST_ROWS));
    const int count = costs_list(rows);
    qsort(rows, (size_t)count, sizeof *rows, by_name_and_size);
    cJSON *reply = reply_object(request), *list = json_add_array(reply, "costs");
    for (int i = 0; i < count; i++)
        add_cost(list, &rows[i]);
    return reply_json(request, MHD_HTTP_OK, reply);
}
