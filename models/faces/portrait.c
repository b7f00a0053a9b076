#include "models/faces/portrait.h"

#include <complex.h>

#include "gpu/kernels/faces/portrait.h"
#include "models/faces/fit.h"
#include "models/faces/settings.h"
#include "models/image/convert.h"

/* ArcFace's landmarks for a face of 112 x 112 pixels. A portrait has a margin around that. */
static const FacePoint STANDARD[FACE_LANDMARKS] = {
    {38.29F, 51.70F}, {73.53F, 51.50F}, {56.03F, 71.74F}, {41.55F, 92.37F}, {70.73F, 92.20F}};
enum { MARGIN = (PORTRAIT_SIDE - 112) / 2 };
static const Rect INNER_FACE = {MARGIN + 16, MARGIN + 14, 80, 96};

/* Which landmark each one becomes in a mirror. */
static const int MIRRORED[FACE_LANDMARKS] = {1, 0, 2, 4, 3};

enum { MOST_SAMPLES = 8, LOOKS = 2 /* plain and mirrored */, FACES_IN_A_LOOK = 4 };

static float complex as_complex(FacePoint point) {
    return point.x + point.y * I;
}

static FacePoint as_point(float complex number) {
    return (FacePoint){crealf(number), cimagf(number)};
}

static float complex centre_of(const FacePoint *landmarks) {
    float complex sum = 0;
    for (int i = 0; i < FACE_LANDMARKS; i++)
        sum += as_complex(landmarks[i]);
    return sum / FACE_LANDMARKS;
}

static float complex standard_centre(void) {
    return centre_of(STANDARD) + MARGIN * (1 + I);
}

/* The least-squares similarity transform from the standard landmarks, as a complex product and sum. */
static FaceView upright_view(const FacePoint *landmarks) {
    const float complex from = centre_of(STANDARD), to = centre_of(landmarks);
    float complex covariance = 0;
    float variance = 0;
    for (int i = 0; i < FACE_LANDMARKS; i++) {
        const float complex standard = as_complex(STANDARD[i]) - from;
        covariance += conjf(standard) * (as_complex(landmarks[i]) - to);
        variance += crealf(conjf(standard) * standard);
    }
    const float complex turn = covariance / variance;
    return (FaceView){as_point(to - turn * standard_centre()), as_point(turn), as_point(turn * I)};
}

static FaceView mirrored_view(FaceView view) {
    return (FaceView){view_to_image(view, PORTRAIT_SIDE, 0), {-view.across.x, -view.across.y}, view.down};
}

static Image cut(GpuStream *stream, Image source, FaceView view, int width, int height) {
    const Image target = gpu_scratch_image(stream, width, height, colours_of(source), DEPTH_U8);
    const int samples = (int)clamp_f(roundf(hypotf(view.across.x, view.across.y)), 1, MOST_SAMPLES);
    GPU_RUN(stream, cut_view, {width, height}, source, depth_to_byte_gain(source.depth), view, samples,
            target);
    return target;
}

/* The face that the look was aimed at, if it was found again. */
static const Face *central_face(const FaceSearch *look) {
    const float furthest = PORTRAIT_SIDE / 8.0F;
    for (int i = 0; i < look->count; i++)
        if (cabsf(centre_of(look->faces[i].landmarks) - standard_centre()) < furthest)
            return &look->faces[i];
    return NULL;
}

static FaceView refined_view(const Face *face, const FaceView *views, const FaceSearch *looks) {
    FacePoint landmarks[FACE_LANDMARKS];
    const Face *found[LOOKS] = {central_face(&looks[0]), central_face(&looks[1])};
    for (int i = 0; i < FACE_LANDMARKS; i++) {
        float complex sum = 0;
        for (int look = 0; look < LOOKS; look++) {
            const FacePoint *point = found[look] ? &found[look]->landmarks[look ? MIRRORED[i] : i] : NULL;
            sum += as_complex(point ? view_to_image(views[look], point->x, point->y) : face->landmarks[i]);
        }
        landmarks[i] = as_point(sum / LOOKS);
    }
    return upright_view(landmarks);
}

/* The network places landmarks best on an upright face of a middling size, and errs differently on its mirror
 * image. So it looks again at both, and the mean of the two decides. */
Status portraits_of_faces(GpuStream *stream, const YunetWeights *weights, const FaceInPhoto *faces, int count,
                          Image *portraits) {
    const DetectOptions options = {.least_score = 0.5F, .longest_side = PORTRAIT_SIDE};
    const size_t total = (size_t)count * LOOKS;
    FaceView *views = gpu_host_scratch(stream, total * sizeof *views);
    FaceSearch *looks = gpu_host_scratch(stream, total * sizeof *looks);
    Face *found = gpu_host_scratch(stream, total * FACES_IN_A_LOOK * sizeof *found);
    if (!found)
        return gpu_wait(stream);
    GPU_EACH(stream, i, count * LOOKS) {
        const FaceInPhoto *face = &faces[i / LOOKS];
        views[i] = i % LOOKS ? mirrored_view(views[i - 1]) : upright_view(face->face->landmarks);
        looks[i] = (FaceSearch){cut(stream, face->photo, views[i], PORTRAIT_SIDE, PORTRAIT_SIDE), options,
                                FACES_IN_A_LOOK, found + i * FACES_IN_A_LOOK};
    }
    TRY(face_detect(stream, weights, looks, count * LOOKS));
    GPU_EACH(stream, i, count) {
        const FaceView view = refined_view(faces[i].face, views + i * LOOKS, looks + i * LOOKS);
        portraits[i] = cut(stream, faces[i].photo, view, PORTRAIT_SIDE, PORTRAIT_SIDE);
    }
    return STATUS_OK;
}

Image portrait_of_crop(GpuStream *stream, Image crop) {
    return face_fit_bytes(stream, crop, FACE_MOST_SIDE);
}

Image portrait_inner_face(GpuStream *stream, Image portrait) {
    const FaceView view = {{(float)INNER_FACE.x, (float)INNER_FACE.y}, {1, 0}, {0, 1}};
    return cut(stream, portrait, view, INNER_FACE.width, INNER_FACE.height);
}
