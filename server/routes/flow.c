/* POST /v1/flow, and flow sessions. */
#include "models/flow/flow.h"

#include <microhttpd.h>

#include "generated/api.h"
#include "server/base/feature.h"
#include "server/flow/answer.h"
#include "server/flow/options.h"
#include "server/http/reply.h"
#include "server/http/work.h"
#include "server/sessions/session.h"

/* Stored as it is, in the field "video". The last two files take turns in the fields of FILE_FIELDS. */
typedef struct {
    FlowSettings settings;
    int32_t width, height;
    int32_t latest; /* 0 or 1 */
} VideoRecord;

typedef struct {
    VideoRecord record;
    KeptFrame frames[2]; /* only the latest has meaning; the other is memory for the next */
} Video;

static const char *const FILE_FIELDS[] = {"file0", "file1"};

/* With `previous`, `pictures` is the second frame alone. */
static Status answer_flow(Request *request, const FlowSettings *settings, const Picture *pictures,
                          const KeptFrame *previous, KeptFrame *keep, cJSON *fields) {
    FlowAnswer answer;
    TRY(flow_answer_prepare(request, pictures[0].image, &answer));
    FlowJob job = flow_job(settings, pictures[0].image, previous, keep, &answer.report);
    TRY(work_run(request, &job.job, pictures, previous ? 1 : 2));
    return flow_answer_reply(request, &answer, fields);
}

Status route_flow(Request *request) {
    FlowSettings settings;
    Picture pictures[2];
    TRY(flow_read_settings(request, &settings));
    TRY(work_decode_pair(request, PIXELS_NATIVE, pictures));
    const Image a = pictures[0].image, b = pictures[1].image;
    if (a.width != b.width || a.height != b.height)
        return REFUSE(request, STATUS_INVALID, "frame_size",
                      "Image a is %d x %d and b is %d x %d. Flow needs two of one size.", a.width, a.height,
                      b.width, b.height);
    TRY(flow_check_size(request, &settings, a));
    return answer_flow(request, &settings, pictures, NULL, NULL, reply_object(request));
}

static Status keep_latest(Turn *turn, const Picture *picture) {
    Video *video = turn->state;
    FlowJob job =
        flow_job(&video->record.settings, picture->image, NULL, &video->frames[video->record.latest], NULL);
    return work_run(turn->request, &job.job, picture, 1);
}

static void store_latest(Turn *turn) {
    const Video *video = turn->state;
    turn_store(turn, "video", bytes_of(&video->record, sizeof video->record));
    turn_store(turn, FILE_FIELDS[video->record.latest], turn->file);
}

static Status describe_video(Turn *turn, cJSON *reply) {
    const Video *video = turn->state;
    json_add_integer(reply, "width", video->record.width);
    json_add_integer(reply, "height", video->record.height);
    flow_add_settings(reply, &video->record.settings);
    return STATUS_OK;
}

static Status reply_opened(Turn *turn) {
    cJSON *reply = turn_reply(turn);
    TRY(describe_video(turn, reply));
    return reply_json(turn->request, MHD_HTTP_OK, reply);
}

static Status open_video(Turn *turn) {
    VideoRecord *record = &((Video *)turn->state)->record;
    Picture picture;
    TRY(flow_read_settings(turn->request, &record->settings));
    TRY(work_decode(turn->request, turn->file, PIXELS_NATIVE, &picture));
    TRY(flow_check_size(turn->request, &record->settings, picture.image));
    record->width = picture.image.width;
    record->height = picture.image.height;
    TRY(keep_latest(turn, &picture));
    store_latest(turn);
    return reply_opened(turn);
}

static Status answer_frame(Turn *turn, const Picture *pictures, const KeptFrame *previous, KeptFrame *keep) {
    const Video *video = turn->state;
    TRY(answer_flow(turn->request, &video->record.settings, pictures, previous, keep, turn_reply(turn)));
    reply_header(turn->request, "X-Frame", request_printf(turn->request, "%lld", (long long)turn->frame));
    return STATUS_OK;
}

static Status step_video(Turn *turn) {
    Video *video = turn->state;
    const int latest = video->record.latest;
    Picture picture;
    TRY(work_decode(turn->request, turn->file, PIXELS_NATIVE, &picture));
    TRY(turn_check_size(turn, picture.image, video->record.width, video->record.height));
    TRY(answer_frame(turn, &picture, &video->frames[latest], &video->frames[1 - latest]));
    video->record.latest = 1 - latest;
    store_latest(turn);
    return STATUS_OK;
}

static Status load_picture(Turn *turn, int slot, Picture *picture) {
    const VideoRecord *record = &((const Video *)turn->state)->record;
    Bytes file;
    TRY(turn_load(turn, FILE_FIELDS[slot], &file));
    TRY(work_decode(turn->request, file, PIXELS_NATIVE, picture));
    return picture->image.width == record->width && picture->image.height == record->height
               ? STATUS_OK
               : turn_damaged(turn);
}

/* Fields are too large to store, so the answer is worked out again from the two files. */
static Status repeat_video(Turn *turn) {
    if (turn->frame == 0)
        return reply_opened(turn);
    const int latest = ((const Video *)turn->state)->record.latest;
    Picture pictures[2];
    TRY(load_picture(turn, 1 - latest, &pictures[0]));
    TRY(load_picture(turn, latest, &pictures[1]));
    return answer_frame(turn, pictures, NULL, NULL);
}

static Status restore_video(Turn *turn) {
    VideoRecord *record = &((Video *)turn->state)->record;
    TRY(turn_load_exactly(turn, "video", record, sizeof *record));
    if (!flow_settings_valid(&record->settings) || record->latest < 0 || record->latest > 1)
        return turn_damaged(turn);
    Picture picture;
    TRY(load_picture(turn, record->latest, &picture));
    return keep_latest(turn, &picture);
}

static size_t video_bytes(const void *state) {
    const Video *video = state;
    return video->frames[0].memory.bytes + video->frames[1].memory.bytes;
}

static void close_video(void *state) {
    Video *video = state;
    for (int i = 0; i < LENGTH_OF(video->frames); i++)
        gpu_free(&video->frames[i].memory);
}

static const SessionKind FLOW_SESSION = {
    .name = "flow",
    .format = 1,
    .default_ttl = 600,
    .state_bytes = sizeof(Video),
    .open = open_video,
    .step = step_video,
    .repeat = repeat_video,
    .restore = restore_video,
    .describe = describe_video,
    .device_bytes = video_bytes,
    .close = close_video,
};

FEATURE(flow, .session = &FLOW_SESSION);
