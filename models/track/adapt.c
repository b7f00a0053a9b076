/* Settling on a target that has been found: the stages measure and learn. */
#include "models/track/pursuit.h"

enum { LEAST_SIDE = 4, LEAST_CONTEXT_SIZE = 20 };

static const float SHAPE_RATE = 0.03F;
static const float UPRIGHT_RATE = 0.013F; /* keeps errors of rotation from adding up */
static const float CROWDED_RATE = 0.15F;  /* of the place, towards a peak that a look-alike shares */
static const float FULL_ZEAL = 0.3F;      /* confidence above the least at which learning has its full rate */
static const float UNSEEN_FRAME =
    0.7F; /* a filter's response to a new frame, over that to the one it learnt */

static void take_close_up(GpuStream *stream, Pursuit *pursuit, Pose pose) {
    const float span = pursuit->tuning->close_up_span;
    pursuit->close_view = pose_view(pose, (Point){span, span}, 0.5F * (CLOSE_UP_SIDE - 1));
    if (!pursuit->close_up && pursuit->elapsed == 0 && pursuit->frame.image.depth != DEPTH_U8)
        patches_measure_levels(stream, pursuit->frame.image, pursuit->close_view,
                               &pursuit->appearance->levels);
    pursuit->close_up = patches_sample(stream, pursuit->frame, &pursuit->close_view, 1, CLOSE_UP_SIDE);
}

static Focus focus_at(const Pursuit *pursuit, Point offset) {
    const float half = 0.5F * pursuit->tuning->close_up_span;
    return (Focus){offset.x, offset.y, half, half};
}

/* The probe shows the same margin on every side, but no more of a long target than the filter can hold. */
static Point cells_of(Pose pose, float context) {
    const float margin = context * max_f(pose_size(pose), LEAST_CONTEXT_SIZE);
    return (Point){clamp_f(MAP_SIDE * pose.width / (pose.width + margin), 2, FILTER_SIDE),
                   clamp_f(MAP_SIDE * pose.height / (pose.height + margin), 2, FILTER_SIDE)};
}

void pursuit_start(GpuStream *stream, Pursuit *pursuit) {
    Sighting *sighting = &pursuit->sighting;
    const Box box = sighting->window;
    const Pose pose = {{box.x + box.width / 2, box.y + box.height / 2}, box.width, box.height, 0};
    *sighting = (Sighting){sighting->id, .window = box, .trail = {pose},
                           .norms = {cells_of(pose, pursuit->tuning->context), {box.width, box.height}}};
    gpu_zero(stream, pursuit->appearance,
             (pursuit->tuning->has_filters ? &FUSED : &CAMSHIFT)->appearance_bytes);
    take_close_up(stream, pursuit, pose);
    GPU_RUN(stream, colour_learn, {1, 1}, pursuit->close_up, focus_at(pursuit, (Point){0, 0}), 1,
            pursuit->tuning->colours, &pursuit->appearance->colours);
}

void pursuit_measure(GpuStream *stream, Pursuit *pursuit) {
    pursuit_choose(pursuit);
    if (!pursuit->found)
        return;
    take_close_up(stream, pursuit, pursuit->pose);
    GPU_RUN(stream, colour_shift, {1, 1}, pursuit->close_up, &pursuit->appearance->colours,
            focus_at(pursuit, (Point){0, 0}), pursuit->tuning->shifts, pursuit->tuning->shift_reach,
            pursuit->tuning->moment_reach, GPU_OUTPUT(stream, &pursuit->blob, 1));
    if (pursuit->tuning->has_filters)
        shape_measure(stream, &pursuit->shape, pursuit->frame, pursuit->pose, pursuit->appearance->templates);
}

/* Draws the pose towards its colours. They are measured against the first frame's, so that a target which
 * does not change stays exactly where it is. */
static Pose drawn_to_colours(const Pursuit *pursuit, Pose pose) {
    const Norms *norms = &pursuit->sighting.norms;
    const Blob *blob = &pursuit->blob;
    const Tuning *tuning = pursuit->tuning;
    const float trust = max_f(blob->inside - blob->around, 0);
    const Point pull =
        view_step(pursuit->close_view, blob->x - norms->colour_centre.x, blob->y - norms->colour_centre.y);
    pose.centre = point_plus(pose.centre, (tuning->has_filters ? trust : 1) * tuning->centre_rate, pull);
    const float wider = 0.5F * logf((blob->xx + 1) / (norms->colour_spread.x + 1));
    const float higher = 0.5F * logf((blob->yy + 1) / (norms->colour_spread.y + 1));
    const float size = trust * tuning->size_rate * 0.5F * (wider + higher);
    const float aspect = trust * tuning->aspect_rate * 0.5F * (wider - higher);
    pose.width *= expf(size + aspect);
    pose.height *= expf(size - aspect);
    return pose;
}

static Pose within_bounds(const Pursuit *pursuit, Pose pose) {
    const Image frame = pursuit->frame.image;
    const Point first = pursuit->sighting.norms.first_size;
    const float longest = (float)max_i(frame.width, frame.height);
    return (Pose){
        {clamp_f(pose.centre.x, 0, (float)frame.width), clamp_f(pose.centre.y, 0, (float)frame.height)},
        clamp_f(pose.width, min_f(first.x, LEAST_SIDE), longest),
        clamp_f(pose.height, min_f(first.y, LEAST_SIDE), longest),
        remainderf(pose.angle, 2 * (float)M_PI)};
}

static void learn_filters(GpuStream *stream, Pursuit *pursuit, Point centre, float zeal) {
    Norms *norms = &pursuit->sighting.norms;
    const Probe *finder = pursuit->finder;
    const Point pixels = view_pixels(finder->view, point_minus(centre, finder->pose.centre));
    filter_learn(stream, pursuit->appearance->filter, finder->exposure, &pursuit->label,
                 (Lesson){{pixels.x / CELL, pixels.y / CELL}, norms->cells, zeal});
    shape_remember(stream, &pursuit->shape, &norms->shape, pursuit->appearance->templates, zeal * SHAPE_RATE);
}

/* Learning slows as confidence falls, so that something passing in front does not become the target. */
static void learn_appearance(GpuStream *stream, Pursuit *pursuit, Point centre) {
    const Tuning *tuning = pursuit->tuning;
    Norms *norms = &pursuit->sighting.norms;
    const float zeal = clamp_f((pursuit->sighting.confidence - tuning->least_to_learn) / FULL_ZEAL, 0, 1);
    const float rate = zeal * max_f(1 / (float)(pursuit->sighting.trail.age + 1), tuning->norm_rate);
    norms->response += rate * (pursuit->peak.response - norms->response);
    norms->contrast += rate * (pursuit->peak.contrast - norms->contrast);
    const Point moved = view_pixels(pursuit->close_view, point_minus(centre, pursuit->pose.centre));
    GPU_RUN(stream, colour_learn, {1, 1}, pursuit->close_up, focus_at(pursuit, moved),
            zeal * tuning->colour_rate, tuning->colours, &pursuit->appearance->colours);
    if (tuning->has_filters)
        learn_filters(stream, pursuit, centre, zeal);
}

static void take_first_measures(GpuStream *stream, Pursuit *pursuit) {
    Norms *norms = &pursuit->sighting.norms;
    norms->colour_centre = (Point){pursuit->blob.x, pursuit->blob.y};
    norms->colour_spread = (Point){pursuit->blob.xx, pursuit->blob.yy};
    norms->response *= UNSEEN_FRAME;
    if (pursuit->tuning->has_filters)
        shape_remember(stream, &pursuit->shape, &norms->shape, pursuit->appearance->templates, 1);
}

/* The pose after a frame in which the target was found. A crowded target teaches nothing, and keeps its
 * course. */
static Pose settle(GpuStream *stream, Pursuit *pursuit) {
    Sighting *sighting = &pursuit->sighting;
    Pose pose = pursuit->pose;
    if (pursuit->elapsed == 0) {
        take_first_measures(stream, pursuit);
        return pose;
    }
    if (trail_is_crowded(&sighting->trail, pursuit->probes[0].pose.centre)) {
        pose.centre = point_plus(pursuit->probes[0].pose.centre, CROWDED_RATE,
                                 point_minus(pose.centre, pursuit->probes[0].pose.centre));
        return pose;
    }
    if (pursuit->tuning->has_filters)
        pose = shape_estimate(&pursuit->shape, &sighting->norms.shape, pose);
    pose.angle *= 1 - UPRIGHT_RATE;
    pose = within_bounds(pursuit, drawn_to_colours(pursuit, pose));
    if (!sighting->lost)
        learn_appearance(stream, pursuit, pose.centre);
    return pose;
}

/* The window holds the pose's ellipse, as far as that is in the frame. */
static Box window_of(Pose pose, Image frame) {
    const float cosine = cosf(pose.angle), sine = sinf(pose.angle);
    const float reach_x = 0.5F * hypotf(pose.width * cosine, pose.height * sine),
                reach_y = 0.5F * hypotf(pose.width * sine, pose.height * cosine);
    const float x = max_f(pose.centre.x - reach_x, 0), y = max_f(pose.centre.y - reach_y, 0);
    return (Box){x, y, min_f(pose.centre.x + reach_x, (float)frame.width) - x,
                 min_f(pose.centre.y + reach_y, (float)frame.height) - y};
}

static float degrees_from_upright(float radians) {
    return fmodf(radians * (float)(180 / M_PI) + 360, 180);
}

/* As CamShift's: four standard deviations of the colours along and across their main axis. */
static Ellipse ellipse_of_blob(const Pursuit *pursuit, Point centre) {
    const Blob *blob = &pursuit->blob;
    const View view = pursuit->close_view;
    const float xx = blob->xx * view.ux * view.ux, xy = blob->xy * view.ux * view.vy,
                yy = blob->yy * view.vy * view.vy;
    const float mean = 0.5F * (xx + yy), spread = hypotf(0.5F * (xx - yy), xy);
    return (Ellipse){centre.x, centre.y, 4 * sqrtf(max_f(mean - spread, 0)),
                     4 * sqrtf(max_f(mean + spread, 0)),
                     degrees_from_upright((float)M_PI_2 + 0.5F * atan2f(2 * xy, xx - yy))};
}

void pursuit_learn(GpuStream *stream, Pursuit *pursuit) {
    Sighting *sighting = &pursuit->sighting;
    if (pursuit->found) {
        const Pose pose = settle(stream, pursuit);
        trail_extend(&sighting->trail, pose.centre, pursuit->elapsed);
        sighting->trail.pose = pose;
        sighting->window = window_of(pose, pursuit->frame.image);
        sighting->ellipse = pursuit->tuning->has_filters
                                ? (Ellipse){pose.centre.x, pose.centre.y, pose.width, pose.height,
                                            degrees_from_upright(pose.angle)}
                                : ellipse_of_blob(pursuit, pose.centre);
    } else {
        sighting->trail.unseen += sighting->trail.unseen < MOST_COUNTED;
    }
    sighting->recovered = sighting->lost && pursuit->found;
    sighting->lost = !pursuit->found;
}
