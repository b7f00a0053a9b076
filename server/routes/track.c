/* Tracking sessions. */
#include "models/track/track.h"

#include <microhttpd.h>

#include "server/base/feature.h"
#include "server/base/limits.h"
#include "server/http/query.h"
#include "server/http/reply.h"
#include "server/http/work.h"
#include "server/sessions/session.h"

enum { LEAST_VISIBLE_SIDE = 2 };

/* Stored as it is, in the field "settings". */
typedef struct {
    char method[24];
    int32_t width, height, count;
} Settings;

typedef struct {
    Settings settings;
    const TrackMethod *method;
    Target *targets;
} Tracking;

static void add_target(cJSON *list, const Sighting *sighting) {
    cJSON *target = json_add_object(list, NULL);
    json_add_integer(target, "id", sighting->id);
    json_add_text(target, "status", sighting->lost ? "lost" : "tracking");
    json_add_fixed(target, "confidence", sighting->confidence, 3);
    json_add_box(target, "window", sighting->window.x, sighting->window.y, sighting->window.width,
                 sighting->window.height);
    cJSON *ellipse = json_add_object(target, "ellipse");
    json_add_fixed(ellipse, "cx", sighting->ellipse.cx, 2);
    json_add_fixed(ellipse, "cy", sighting->ellipse.cy, 2);
    json_add_fixed(ellipse, "width", sighting->ellipse.width, 2);
    json_add_fixed(ellipse, "height", sighting->ellipse.height, 2);
    json_add_fixed(ellipse, "angle", sighting->ellipse.angle, 2);
}

static void add_targets(const Tracking *tracking, cJSON *reply) {
    cJSON *list = json_add_array(reply, "targets");
    for (int i = 0; i < tracking->settings.count; i++)
        add_target(list, &tracking->targets[i].sighting);
}

static Status store_and_reply(Turn *turn) {
    const Tracking *tracking = turn->state;
    Sighting *sightings;
    TRY(POOL_ALLOC(&turn->request->pool, sightings, tracking->settings.count));
    for (int i = 0; i < tracking->settings.count; i++)
        sightings[i] = tracking->targets[i].sighting;
    turn_store(turn, "sightings", bytes_of(sightings, (size_t)tracking->settings.count * sizeof *sightings));
    cJSON *reply = turn_reply(turn);
    add_targets(tracking, reply);
    return reply_json(turn->request, MHD_HTTP_OK, reply);
}

/* Clips the box to the frame. */
static Status parse_box(Request *request, const char *text, Image frame, Box *box) {
    double n[4];
    if (!query_parse_numbers(text, n, 4) || n[2] <= 0 || n[3] <= 0)
        return REFUSE(request, STATUS_INVALID, "bad_parameter",
                      "box must be x,y,width,height with a width and height over 0, not \"%.60s\".", text);
    const double x = fmax(n[0], 0), y = fmax(n[1], 0);
    const double width = fmin(n[0] + n[2], frame.width) - x, height = fmin(n[1] + n[3], frame.height) - y;
    if (width < LEAST_VISIBLE_SIDE || height < LEAST_VISIBLE_SIDE)
        return REFUSE(request, STATUS_INVALID, "bad_parameter",
                      "Too little of box=%.60s is visible in the %d x %d frame: it needs %d pixels each way.",
                      text, frame.width, frame.height, LEAST_VISIBLE_SIDE);
    *box = (Box){(float)x, (float)y, (float)width, (float)height};
    return STATUS_OK;
}

static Status open_tracking(Turn *turn) {
    Request *request = turn->request;
    Tracking *tracking = turn->state;
    int count = 0;
    while (query_nth(request, "box", count))
        count++;
    if (count == 0)
        return REFUSE(request, STATUS_INVALID, "missing_parameter",
                      "A track session needs box=x,y,width,height.");
    Picture picture;
    TRY(work_decode(request, turn->file, PIXELS_NATIVE, &picture));
    *tracking = (Tracking){{"", picture.image.width, picture.image.height, count},
                           track_method_named(query_text(request, "method")),
                           g_new0(Target, count)};
    g_strlcpy(tracking->settings.method, tracking->method->name, sizeof tracking->settings.method);
    for (int i = 0; i < count; i++) {
        tracking->targets[i].sighting.id = i;
        TRY(parse_box(request, query_nth(request, "box", i), picture.image,
                      &tracking->targets[i].sighting.window));
    }
    const size_t saved_bytes = (size_t)count * tracking->method->appearance_bytes;
    uint8_t *saved;
    TRY(POOL_ALLOC(&request->pool, saved, saved_bytes));
    TrackJob job = track_job(tracking->method, TRACK_START, tracking->targets, count, saved);
    TRY(work_run(request, &job.job, &picture, 1));
    turn_store(turn, "settings", bytes_of(&tracking->settings, sizeof tracking->settings));
    turn_store(turn, "appearances", bytes_of(saved, saved_bytes));
    return store_and_reply(turn);
}

static Status step_tracking(Turn *turn) {
    Tracking *tracking = turn->state;
    const Settings *settings = &tracking->settings;
    Picture picture;
    TRY(work_decode(turn->request, turn->file, PIXELS_NATIVE, &picture));
    TRY(turn_check_size(turn, picture.image, settings->width, settings->height));
    TrackJob job = track_job(tracking->method, TRACK_FOLLOW, tracking->targets, settings->count, NULL);
    TRY(work_run(turn->request, &job.job, &picture, 1));
    return store_and_reply(turn);
}

static Status restore_tracking(Turn *turn) {
    Settings settings;
    Bytes sightings, saved;
    TRY(turn_load_exactly(turn, "settings", &settings, sizeof settings));
    TRY(turn_load(turn, "sightings", &sightings));
    TRY(turn_load(turn, "appearances", &saved));
    settings.method[sizeof settings.method - 1] = '\0';
    const TrackMethod *method = track_method_named(settings.method);
    const size_t count = (size_t)settings.count;
    if (!method || count > MOST_TARGETS || sightings.size != count * sizeof(Sighting) ||
        saved.size != count * method->appearance_bytes)
        return turn_damaged(turn);
    Tracking *tracking = turn->state;
    *tracking = (Tracking){settings, method, g_new0(Target, count)};
    for (size_t i = 0; i < count; i++)
        memcpy(&tracking->targets[i].sighting, sightings.data + i * sizeof(Sighting), sizeof(Sighting));
    TrackJob job = track_job(method, TRACK_RESTORE, tracking->targets, settings.count, (void *)saved.data);
    return work_run(turn->request, &job.job, NULL, 0);
}

static void describe_tracking(const void *state, cJSON *reply) {
    const Tracking *tracking = state;
    json_add_text(reply, "method", tracking->method->name);
    json_add_integer(reply, "width", tracking->settings.width);
    json_add_integer(reply, "height", tracking->settings.height);
    add_targets(tracking, reply);
}

static size_t tracking_bytes(const void *state) {
    const Tracking *tracking = state;
    return (size_t)tracking->settings.count * tracking->method->appearance_bytes;
}

static void close_tracking(void *state) {
    Tracking *tracking = state;
    for (int i = 0; i < tracking->settings.count; i++)
        gpu_free(&tracking->targets[i].appearance);
    g_free(tracking->targets);
}

static const SessionKind TRACK_SESSION = {
    .name = "track",
    .format = 1,
    .default_ttl = 600,
    .state_bytes = sizeof(Tracking),
    .open = open_tracking,
    .step = step_tracking,
    .restore = restore_tracking,
    .describe = describe_tracking,
    .device_bytes = tracking_bytes,
    .close = close_tracking,
};

FEATURE(track, .session = &TRACK_SESSION, .warm_up = {&TRACK_JOB});
