/* Mosaic sessions. The record is the settings, each accepted frame's file, and their numbers and poses; the
 * canvas is redrawn from those. */
#include <microhttpd.h>

#include "models/register/pair.h"
#include "server/base/feature.h"
#include "server/http/reply.h"
#include "server/ops/pre.h"
#include "server/register/mosaic.h"
#include "server/sessions/session.h"

typedef struct {
    MosaicSettings settings;
    Mosaic *mosaic;
    int64_t numbers[MOSAIC_MOST_FRAMES]; /* the client's, of each accepted frame */
} Mosaicking;

static const char *file_field(Turn *turn, int index) {
    return request_printf(turn->request, "file%d", index);
}

static Status load_frame(Turn *turn, int index, Picture *picture) {
    const Mosaicking *state = turn->state;
    Bytes file;
    TRY(turn_load(turn, file_field(turn, index), &file));
    TRY(work_decode(turn->request, file, PIXELS_NATIVE, picture));
    return mosaic_check_frame(turn->request, &state->settings, picture_raster(picture), "A stored frame",
                              STATUS_CONFLICT);
}

static Status run_frame(Request *request, MosaicFrameJob *job, const Picture *picture) {
    job->job = (Job){&MOSAIC_FRAME_JOB, .cost = 5 * register_cost(picture->image)};
    job->has_alpha = picture->has_alpha;
    return work_run(request, &job->job, picture, 1);
}

/* Whether a job found no match, which is then forgotten. */
static bool forgive_no_match(Request *request, Status status) {
    if (status == STATUS_NO_ANSWER)
        request->problem.status = STATUS_OK;
    return status == STATUS_NO_ANSWER;
}

/* Adds the stored frames to an empty mosaic. One that is no longer found near its pose stays at it. */
static Status replay(Turn *turn, const Matrix *poses, int count, Placing placing, Mosaic *mosaic) {
    Request *request = turn->request;
    for (int i = 0; i < count; i++) {
        Picture picture;
        TRY(load_frame(turn, i, &picture));
        MosaicFrameJob job = {.mosaic = mosaic, .placing = placing, .hint = poses[i]};
        Status status = run_frame(request, &job, &picture);
        if (forgive_no_match(request, status)) {
            job.placing = PLACE_AT_HINT;
            status = run_frame(request, &job, &picture);
        }
        TRY(status);
        pool_release(&request->pool, picture_sent(&picture).data);
        pool_release(&request->pool, picture.scan.data);
        turn_unload_last(turn);
    }
    return STATUS_OK;
}

/* Compares a frame with the first. That settles the lens once they are far enough apart, and hints at its
 * place. */
static Status study_lens(Turn *turn, const Picture *picture, MosaicSettings *settings, MosaicFrameJob *next) {
    Picture pictures[2] = {*picture};
    TRY(load_frame(turn, 0, &pictures[1]));
    PairJob job = {{&PAIR_JOB, .cost = 2 * register_cost(picture->image)},
                   {MODEL_HOMOGRAPHY, (SearchReach)settings->search, .refine = true, .fit_lens = true},
                   {pictures[0].has_alpha, pictures[1].has_alpha}};
    const Status status = work_run(turn->request, &job.job, pictures, 2);
    if (forgive_no_match(turn->request, status)) {
        settings->lens_known = true; /* if the frame is accepted, the first is out of sight for good */
        return STATUS_OK;
    }
    TRY(status);
    settings->lens_known = lens_from_pairs(&job.result, 1, picture->image, &settings->lens_k);
    next->placing = PLACE_NEAR_HINT;
    next->hint = job.result.matrix;
    return STATUS_OK;
}

/* With a new lens term, the frames so far are placed again on a new canvas, which then replaces the old. */
static Status add_with_new_lens(Turn *turn, const MosaicSettings *settings, MosaicFrameJob *job,
                                const Picture *picture) {
    Mosaicking *state = turn->state;
    Mosaic *old = state->mosaic;
    job->mosaic = mosaic_new(settings);
    Status status = replay(turn, old->poses, old->count, PLACE_NEAR_HINT, job->mosaic);
    if (status == STATUS_OK)
        status = run_frame(turn->request, job, picture);
    state->mosaic = status == STATUS_OK ? job->mosaic : old;
    mosaic_free(status == STATUS_OK ? old : job->mosaic);
    return status;
}

static Status store_and_reply(Turn *turn, const Registration *result) {
    Mosaicking *state = turn->state;
    const size_t count = (size_t)state->mosaic->count;
    state->numbers[count - 1] = turn->frame;
    turn_store(turn, "settings", bytes_of(&state->settings, sizeof state->settings));
    turn_store(turn, "numbers", bytes_of(state->numbers, count * sizeof *state->numbers));
    turn_store(turn, "poses", bytes_of(state->mosaic->poses, count * sizeof(Matrix)));
    turn_store(turn, file_field(turn, (int)count - 1), turn->file);
    cJSON *reply = turn_reply(turn);
    json_add_registration(reply, result);
    json_add_mosaic(reply, state->mosaic);
    return reply_json(turn->request, MHD_HTTP_OK, reply);
}

static Status open_mosaic(Turn *turn) {
    Mosaicking *state = turn->state;
    Picture picture;
    TRY(decode_for_register(turn->request, turn->file, "This frame", PIXELS_NATIVE, &picture));
    state->settings = mosaic_settings(turn->request, picture_raster(&picture));
    state->mosaic = mosaic_new(&state->settings);
    MosaicFrameJob job = {.mosaic = state->mosaic};
    TRY(run_frame(turn->request, &job, &picture));
    return store_and_reply(turn, &job.result);
}

static Status step_mosaic(Turn *turn) {
    Mosaicking *state = turn->state;
    MosaicSettings settings = state->settings;
    MosaicFrameJob job = {.mosaic = state->mosaic};
    Picture picture;
    TRY(work_decode(turn->request, turn->file, PIXELS_NATIVE, &picture));
    TRY(mosaic_check_frame(turn->request, &settings, picture_raster(&picture), "This frame",
                           STATUS_CONFLICT));
    if (!settings.lens_known)
        TRY(study_lens(turn, &picture, &settings, &job));
    if (settings.lens_k == state->settings.lens_k)
        TRY(run_frame(turn->request, &job, &picture));
    else
        TRY(add_with_new_lens(turn, &settings, &job, &picture));
    state->settings = settings;
    return store_and_reply(turn, &job.result);
}

static bool is_sound(const MosaicSettings *settings) {
    return (uint32_t)settings->depth <= DEPTH_F32 && (uint32_t)settings->model <= MODEL_HOMOGRAPHY &&
           (uint32_t)settings->search <= SEARCH_FULL && fabsf(settings->lens_k) <= REGISTER_MOST_LENS_K;
}

static Status restore_mosaic(Turn *turn) {
    Mosaicking *state = turn->state;
    Bytes numbers;
    TRY(turn_load_exactly(turn, "settings", &state->settings, sizeof state->settings));
    TRY(turn_load(turn, "numbers", &numbers));
    const size_t count = numbers.size / sizeof *state->numbers;
    if (count == 0 || count > MOSAIC_MOST_FRAMES || !is_sound(&state->settings))
        return turn_damaged(turn);
    memcpy(state->numbers, numbers.data, count * sizeof *state->numbers);
    Matrix *poses;
    TRY(POOL_ALLOC(&turn->request->pool, poses, count));
    TRY(turn_load_exactly(turn, "poses", poses, count * sizeof *poses));
    state->mosaic = mosaic_new(&state->settings);
    return replay(turn, poses, (int)count, PLACE_AT_HINT, state->mosaic);
}

static Status render_mosaic(Turn *turn) {
    const Mosaicking *state = turn->state;
    cJSON *summary = reply_object(turn->request);
    json_add_mosaic(summary, state->mosaic);
    return reply_mosaic(turn->request, state->mosaic, summary);
}

static Status describe_mosaic(Turn *turn, cJSON *reply) {
    const Mosaicking *state = turn->state;
    json_add_integer(reply, "width", state->settings.width);
    json_add_integer(reply, "height", state->settings.height);
    json_add_mosaic(reply, state->mosaic);
    cJSON *list = json_add_array(reply, "frames");
    for (int i = 0; i < state->mosaic->count; i++) {
        cJSON *entry = json_add_object(list, NULL);
        json_add_integer(entry, "frame", state->numbers[i]);
        json_add_matrix(entry, "matrix", &state->mosaic->poses[i]);
    }
    return STATUS_OK;
}

static size_t mosaic_bytes(const void *state) {
    return ((const Mosaicking *)state)->mosaic->canvas.memory.bytes;
}

static void close_mosaic(void *state) {
    mosaic_free(((Mosaicking *)state)->mosaic);
}

static const SessionKind MOSAIC_SESSION = {
    .name = "mosaic",
    .format = 1,
    .default_ttl = 24 * 60 * 60,
    .state_bytes = sizeof(Mosaicking),
    .open = open_mosaic,
    .step = step_mosaic,
    .render = render_mosaic,
    .restore = restore_mosaic,
    .describe = describe_mosaic,
    .device_bytes = mosaic_bytes,
    .close = close_mosaic,
};

FEATURE(mosaic, .session = &MOSAIC_SESSION);
