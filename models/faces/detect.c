#include "models/faces/detect.h"

#include <stdlib.h>

#include "gpu/kernels/faces/boxes.h"
#include "models/faces/fit.h"
#include "models/image/convert.h"

/* The network misses faces of several hundred pixels, so a photo above this size is searched shrunk as well.
 */
enum { LARGEST_SINGLE_VIEW = 640, SHRUNK_SIDE = 320, SHRINK_FACTOR = 4, MOST_VIEWS = 3 };

/* The sizes at which one photo is searched. */
typedef struct {
    int first, count;
} Views;

static int make_views(GpuStream *stream, const FaceSearch *search, Image *views) {
    int count = 0;
    views[count++] =
        image_as_rgb8(stream, face_fit_bytes(stream, search->image, search->options.longest_side));
    for (int side; count < MOST_VIEWS &&
                   (side = max_i(views[count - 1].width, views[count - 1].height)) > LARGEST_SINGLE_VIEW;
         count++)
        views[count] = face_fit_bytes(stream, views[count - 1], max_i(side / SHRINK_FACTOR, SHRUNK_SIDE));
    return count;
}

static void pick_faces(GpuStream *stream, FaceSearch *search, const Image *views, const YunetOutput *outputs,
                       int view_count, int *proposed) {
    size_t anchors = 0;
    for (int i = 0; i < view_count * YUNET_HEADS; i++)
        anchors += image_pixels(outputs[i / YUNET_HEADS].heads[i % YUNET_HEADS]);
    Proposal *proposals = GPU_SCRATCH(stream, Proposal, anchors);
    int first_anchor = 0;
    GPU_EACH(stream, i, view_count * YUNET_HEADS) {
        const Image view = views[i / YUNET_HEADS], head = outputs[i / YUNET_HEADS].heads[i % YUNET_HEADS];
        const float stride = (float)(YUNET_FINEST_STRIDE << i % YUNET_HEADS);
        GPU_RUN(stream, propose_faces, {head.width, head.height}, head.data,
                stride * (float)search->image.width / (float)view.width,
                stride * (float)search->image.height / (float)view.height, search->options.least_score,
                first_anchor, proposals, proposed);
        first_anchor += (int)image_pixels(head);
    }
    GPU_RUN(stream, select_faces, {1, 1}, proposals, proposed, search->most_faces,
            GPU_OUTPUT(stream, search->faces, search->most_faces), GPU_OUTPUT(stream, &search->count, 1));
}

static int larger_first(const void *left, const void *right) {
    const Face *a = left, *b = right;
    const float a_area = a->width * a->height, b_area = b->width * b->height;
    return (a_area < b_area) - (a_area > b_area);
}

static bool is_sound(const Face *face) {
    float sum = face->x + face->y;
    for (int i = 0; i < FACE_LANDMARKS; i++)
        sum += face->landmarks[i].x + face->landmarks[i].y;
    return isfinite(sum) && face->width >= 1 && face->height >= 1;
}

static void tidy(FaceSearch *search) {
    int kept = 0;
    for (int i = 0; i < search->count; i++) {
        Face face = search->faces[i];
        const float right = min_f(face.x + face.width, (float)search->image.width);
        const float bottom = min_f(face.y + face.height, (float)search->image.height);
        face.x = max_f(face.x, 0);
        face.y = max_f(face.y, 0);
        face.width = right - face.x;
        face.height = bottom - face.y;
        if (is_sound(&face))
            search->faces[kept++] = face;
    }
    search->count = kept;
    qsort(search->faces, (size_t)kept, sizeof *search->faces, larger_first);
}

Status face_detect(GpuStream *stream, const YunetWeights *weights, FaceSearch *searches, int count) {
    Views *views = gpu_host_scratch(stream, (size_t)count * sizeof *views);
    Image *images = gpu_host_scratch(stream, (size_t)count * MOST_VIEWS * sizeof *images);
    YunetOutput *outputs = gpu_host_scratch(stream, (size_t)count * MOST_VIEWS * sizeof *outputs);
    int *proposed = GPU_SCRATCH(stream, int, count), total = 0;
    if (count == 0 || !proposed)
        return gpu_wait(stream);
    gpu_zero(stream, proposed, (size_t)count * sizeof *proposed);
    GPU_EACH(stream, i, count) {
        views[i] = (Views){total, make_views(stream, &searches[i], images + total)};
        total += views[i].count;
    }
    yunet_run(stream, weights, images, total, outputs);
    GPU_EACH(stream, i, count)
        pick_faces(stream, &searches[i], images + views[i].first, outputs + views[i].first, views[i].count,
                   proposed + i);
    TRY(gpu_wait(stream));
    for (int i = 0; i < count; i++)
        tidy(&searches[i]);
    return STATUS_OK;
}

double face_detect_cost(int width, int height, DetectOptions options) {
    const double seconds_a_searched_pixel = 3e-8, seconds_a_shrunk_pixel = 3e-9;
    const double scale = fmin((double)options.longest_side / max_i(width, height), 1);
    return (double)width * height * (scale * scale * seconds_a_searched_pixel + seconds_a_shrunk_pixel);
}
