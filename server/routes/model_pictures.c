/* A model's mean face, its eigenfaces, and a face as they give it back. */
#include "generated/api.h"
#include "models/faces/illustrate.h"
#include "server/faces/task.h"
#include "server/faces/wire.h"
#include "server/http/query.h"
#include "server/http/reply.h"

typedef struct {
    const Subspace *subspace;
    int first, count;
    Image target;
} Drawing;

/* The model's own subspace if it can be drawn, or else the eigenfaces of a sample of its gallery. */
static Status find_subspace(Request *request, const Gallery *gallery, bool orthonormal, Drawing *drawing) {
    const FaceSettings settings = gallery->settings.face;
    const Snapshot *model = NULL;
    if (settings.features == FACE_PIXELS &&
        (orthonormal ? settings.method == FACE_EIGENFACES : !face_method_has_kernel(settings.method)))
        TRY(resident_get(request, gallery->name, &model));
    if (!model || !model->index.subspace ||
        !settings_train_alike(&model->index.subspace->settings, &settings))
        TRY(resident_sample(request, gallery, &model));
    drawing->subspace = model->index.subspace;
    return wire_require_images(request, model->roster.count);
}

/* The picture is `across` x `down` faces. `portrait` may be NULL. */
static Status reply_drawing(Request *request, TaskFunction *draw, Drawing *drawing, int across, int down,
                            const Picture *portrait) {
    const FaceSettings *settings = &drawing->subspace->settings;
    uint8_t *pixels;
    drawing->target = (Image){NULL, across * settings->width, down * settings->height, 1, DEPTH_U8};
    TRY(POOL_ALLOC(&request->pool, pixels, image_bytes(drawing->target)));
    drawing->target.data = pixels;
    TRY(task_run(request, 0, draw, drawing, portrait, portrait != NULL));
    reply_header(request, "Cache-Control", "no-store");
    return reply_image(request, drawing->target, false, "png");
}

static void draw_mean(GpuStream *stream, const Image *unused, void *context) {
    const Drawing *drawing = context;
    face_draw_mean(stream, drawing->subspace, drawing->target);
}

Status route_get_mean_face(Request *request) {
    Gallery gallery;
    Drawing drawing;
    TRY(wire_read_model(request, &gallery));
    TRY(find_subspace(request, &gallery, false, &drawing));
    return reply_drawing(request, draw_mean, &drawing, 1, 1, NULL);
}

static void draw_basis(GpuStream *stream, const Image *unused, void *context) {
    const Drawing *drawing = context;
    face_draw_basis(stream, drawing->subspace, drawing->first, drawing->count, drawing->target);
}

Status route_get_eigenfaces(Request *request) {
    Gallery gallery;
    Drawing drawing = {.first = (int)query_integer(request, "first")};
    TRY(wire_read_model(request, &gallery));
    TRY(find_subspace(request, &gallery, false, &drawing));
    drawing.count = MIN((int)query_integer(request, "count"), drawing.subspace->components - drawing.first);
    if (drawing.count <= 0)
        return REFUSE(request, STATUS_NO_ANSWER, "no_component",
                      "first=%d, but the gallery gives %d eigenfaces.", drawing.first,
                      drawing.subspace->components);
    const int across = MIN((int)query_integer(request, "columns"), drawing.count);
    return reply_drawing(request, draw_basis, &drawing, across, divide_up(drawing.count, across), NULL);
}

static void draw_reconstruction(GpuStream *stream, const Image *portrait, void *context) {
    const Drawing *drawing = context;
    face_draw_reconstruction(stream, drawing->subspace, *portrait, drawing->count, drawing->target);
}

Status route_reconstruct_face(Request *request) {
    Gallery gallery;
    Picture picture;
    FaceReading reading;
    FaceOptions options = wire_options(request);
    options.limit = 1;
    Drawing drawing = {.count = (int)query_integer(request, "components")};
    TRY(wire_read_model(request, &gallery));
    request->pre_movement = MOVEMENT_ANY;
    TRY(work_decode_only(request, PIXELS_NATIVE, &picture));
    TRY(faces_cut_portraits(request, &gallery.settings, &picture, 1, options, &reading));
    TRY(faces_require_one(&reading, &request->problem));
    TRY(find_subspace(request, &gallery, true, &drawing));
    return reply_drawing(request, draw_reconstruction, &drawing, 1, 1, &(Picture){reading.portrait});
}
