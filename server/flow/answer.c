#include "server/flow/answer.h"

#include <glib.h>
#include <microhttpd.h>
#include <stdio.h>

#include "models/flow/summary.h"
#include "server/flow/field_text.h"
#include "server/http/query.h"
#include "server/http/reply.h"

enum { HEADER_ROOM = 128, MOST_POINTS = 2000 };

typedef struct FlowFormat {
    const char *name;
    ReportKind kind;
    Status (*reply)(Request *request, const FlowAnswer *answer, cJSON *fields);
    const char *options[3]; /* those of OPTIONS that it takes */
} FlowFormat;

static const char *const OPTIONS[] = {"step", "max", "points", "threshold"};

static Grid samples_of(const FlowAnswer *answer) {
    return report_grid(&answer->report, answer->width, answer->height);
}

static Status reply_field(Request *request, const FlowAnswer *answer, cJSON *fields) {
    const Grid grid = samples_of(answer);
    json_add_integer(fields, "width", grid.width);
    json_add_integer(fields, "height", grid.height);
    json_add_integer(fields, "step", answer->report.step);
    Bytes text;
    TRY(flow_field_text(&request->pool, fields, answer->report.target,
                        (size_t)grid.width * (size_t)grid.height, &text));
    pool_release(&request->pool, answer->file);
    return reply_bytes(request, MHD_HTTP_OK, "application/json", text);
}

/* The header goes just before the samples, so that they are sent from where the device put them. */
static Status reply_with_header(Request *request, const FlowAnswer *answer, const void *header,
                                size_t bytes) {
    const size_t size = bytes + report_bytes(&answer->report, answer->width, answer->height);
    const void *file = memcpy(answer->file + HEADER_ROOM - bytes, header, bytes);
    return reply_bytes(request, MHD_HTTP_OK, "application/octet-stream", bytes_of(file, size));
}

static Status reply_flo(Request *request, const FlowAnswer *answer, cJSON *fields) {
    const Grid grid = samples_of(answer);
    const struct {
        char magic[4];
        int32_t width, height;
    } header = {{'P', 'I', 'E', 'H'}, grid.width, grid.height};
    return reply_with_header(request, answer, &header, sizeof header);
}

/* NumPy's .npy, version 1.0: the magic, the length of the text, and the text padded with spaces. */
static Status reply_halves(Request *request, const FlowAnswer *answer, cJSON *fields) {
    enum { TEXT_START = 10, TEXT_BYTES = HEADER_ROOM - TEXT_START };
    const Grid grid = samples_of(answer);
    char header[HEADER_ROOM + 1] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, TEXT_BYTES, 0};
    const char *text = request_printf(
        request, "{'descr': '<f2', 'fortran_order': False, 'shape': (%d, %d, 2)}", grid.height, grid.width);
    snprintf(header + TEXT_START, TEXT_BYTES + 1, "%-*.*s\n", TEXT_BYTES - 1, TEXT_BYTES - 1, text);
    return reply_with_header(request, answer, header, HEADER_ROOM);
}

static Status reply_png(Request *request, const FlowAnswer *answer, cJSON *fields) {
    const FlowReport *report = &answer->report;
    const Grid grid = samples_of(answer);
    const Image image = {report->target, grid.width, grid.height, report->kind == REPORT_OCCLUSIONS ? 1 : 3,
                         report->kind == REPORT_KITTI ? DEPTH_U16 : DEPTH_U8};
    if (report->kind == REPORT_COLOURS)
        reply_header(request, "X-Flow-Max", request_printf(request, "%.9g", report->full_scale));
    return reply_image(request, image, false, "png");
}

static void add_motion(cJSON *object, float u, float v) {
    json_add_fixed(object, "u", u, FLOW_DECIMALS);
    json_add_fixed(object, "v", v, FLOW_DECIMALS);
}

static Status reply_points(Request *request, const FlowAnswer *answer, cJSON *fields) {
    const FlowReport *report = &answer->report;
    const PointMotion *motions = report->target;
    cJSON *list = json_add_array(fields, "points");
    for (int i = 0; i < report->point_count; i++) {
        cJSON *point = json_add_object(list, NULL);
        json_add_fixed(point, "x", report->points[i].x, FLOW_DECIMALS);
        json_add_fixed(point, "y", report->points[i].y, FLOW_DECIMALS);
        add_motion(point, motions[i].u, motions[i].v);
        json_add_bool(point, "occluded", motions[i].occluded);
    }
    return reply_json(request, MHD_HTTP_OK, fields);
}

static void add_camera(cJSON *fields, const FlowSummary *summary) {
    cJSON *camera = json_add_object(fields, "camera");
    add_motion(camera, summary->camera_shift.u, summary->camera_shift.v);
    cJSON *matrix = json_add_array(camera, "matrix");
    for (int i = 0; i < 3; i++) {
        cJSON *row = json_add_array(matrix, NULL);
        for (int j = 0; j < 3; j++)
            json_add_fixed(row, NULL, i < 2 ? summary->camera[i][j] : j == 2, 6);
    }
    json_add_fixed(camera, "share", summary->camera_share, 3);
}

static Status reply_summary(Request *request, const FlowAnswer *answer, cJSON *fields) {
    const CellField cells = {answer->report.target, answer->report.step, answer->width, answer->height};
    FlowSummary summary;
    flow_summarise(cells, (float)query_number(request, "threshold"), &summary);
    json_add_fixed(fields, "mean", summary.mean, FLOW_DECIMALS);
    json_add_fixed(fields, "largest", summary.largest, FLOW_DECIMALS);
    add_camera(fields, &summary);
    cJSON *list = json_add_array(fields, "moving");
    for (const Mover *mover = summary.movers; mover < summary.movers + summary.mover_count; mover++) {
        cJSON *object = json_add_object(list, NULL);
        json_add_box(object, "box", mover->box.x, mover->box.y, mover->box.width, mover->box.height);
        json_add_integer(object, "area", mover->area);
        add_motion(object, mover->motion.u, mover->motion.v);
    }
    return reply_json(request, MHD_HTTP_OK, fields);
}

static const FlowFormat FORMATS[] = {
    {"json", REPORT_FLOATS, reply_field, {"step"}},
    {"flo", REPORT_FLOATS, reply_flo, {"step"}},
    {"half", REPORT_HALVES, reply_halves, {"step"}},
    {"kitti", REPORT_KITTI, reply_png, {"step"}},
    {"color", REPORT_COLOURS, reply_png, {"step", "max"}},
    {"occlusion", REPORT_OCCLUSIONS, reply_png, {"step"}},
    {"points", REPORT_POINTS, reply_points, {"points"}},
    {"summary", REPORT_CELLS, reply_summary, {"threshold"}},
};

static Status choose_format(Request *request, const FlowFormat **chosen) {
    const bool implied = query_given(request, "points") && !query_given(request, "format");
    const char *name = implied ? "points" : query_text(request, "format");
    const FlowFormat *format = FORMATS;
    while (!g_str_equal(format->name, name))
        format++;
    for (int i = 0; i < LENGTH_OF(OPTIONS); i++)
        if (query_given(request, OPTIONS[i]) && !g_strv_contains(format->options, OPTIONS[i]))
            return REFUSE(request, STATUS_INVALID, "bad_parameter", "format=%s does not take %s.", name,
                          OPTIONS[i]);
    *chosen = format;
    return STATUS_OK;
}

static Status read_points(Request *request, Image frame, FlowReport *report) {
    const char *text = query_text(request, "points");
    if (!text)
        return REFUSE(request, STATUS_INVALID, "missing_parameter", "format=points needs points=x,y,x,y...");
    int count = 1;
    for (const char *at = text; *at; at++)
        count += *at == ',';
    double *numbers;
    TRY(POOL_ALLOC(&request->pool, numbers, count));
    if (count % 2 != 0 || count > 2 * MOST_POINTS || !query_parse_numbers(text, numbers, count))
        return REFUSE(request, STATUS_INVALID, "bad_parameter",
                      "points must be x,y,x,y... for up to %d points, not \"%.60s\".", MOST_POINTS, text);
    FlowPoint *points;
    TRY(POOL_ALLOC(&request->pool, points, count / 2));
    for (int i = 0; i < count; i += 2) {
        const double x = numbers[i], y = numbers[i + 1];
        if (x < -0.5 || y < -0.5 || x > frame.width - 0.5 || y > frame.height - 0.5)
            return REFUSE(request, STATUS_INVALID, "bad_parameter",
                          "(%g, %g) in points is outside the %d x %d frame.", x, y, frame.width,
                          frame.height);
        points[i / 2] = (FlowPoint){(float)x, (float)y};
    }
    report->points = points;
    report->point_count = count / 2;
    return STATUS_OK;
}

Status flow_answer_prepare(Request *request, Image frame, FlowAnswer *answer) {
    *answer = (FlowAnswer){.width = frame.width, .height = frame.height};
    TRY(choose_format(request, &answer->format));
    FlowReport *report = &answer->report;
    *report = (FlowReport){answer->format->kind, (int)query_integer(request, "step"),
                           (float)query_number(request, "max")};
    if (report->kind == REPORT_POINTS)
        TRY(read_points(request, frame, report));
    if (report->kind == REPORT_CELLS)
        report->step = summary_cell_side(frame.width, frame.height);
    TRY(POOL_ALLOC(&request->pool, answer->file,
                   HEADER_ROOM + report_bytes(report, frame.width, frame.height)));
    report->target = answer->file + HEADER_ROOM;
    return STATUS_OK;
}

Status flow_answer_reply(Request *request, const FlowAnswer *answer, cJSON *fields) {
    const bool cut = report_is_scene_cut(&answer->report);
    json_add_bool(fields, "scene_cut", cut);
    TRY(answer->format->reply(request, answer, fields));
    reply_header(request, "X-Scene-Cut", cut ? "true" : "false");
    return STATUS_OK;
}
