#include "models/faces/features.h"

#include <pthread.h>
#include <stdlib.h>

#include "gpu/kernels/faces/gabor.h"
#include "models/faces/portrait.h"
#include "models/image/convert.h"
#include "models/image/resize.h"

static GaborFilter filters[GABOR_SCALES][GABOR_PAIRS];

/* One factor of a filter. If either factor sums to zero, the filter ignores the level of light. */
static GaborWave make_wave(double sigma, int radius, double frequency, bool sums_to_zero) {
    double envelope[GABOR_RADIUS + 1], total = 0, level = 0;
    for (int tap = -radius; tap <= radius; tap++) {
        const double weight = envelope[abs(tap)] = exp(-tap * tap / (2 * sigma * sigma));
        total += weight;
        level += sums_to_zero ? weight * cos(frequency * tap) : 0;
    }
    GaborWave wave = {0};
    for (int tap = 0; tap <= radius; tap++) {
        wave.even[tap] = (float)(envelope[tap] / total * (cos(frequency * tap) - level / total));
        wave.odd[tap] = (float)(envelope[tap] / total * sin(frequency * tap));
    }
    return wave;
}

static void make_filters(void) {
    static const double wavelengths[] = {3.5, 5.5, 8.5}, sigma_in_wavelengths = 0.56;
    static const int radii[] = {GABOR_FINE_RADIUS, GABOR_MIDDLE_RADIUS, GABOR_RADIUS};
    for (int scale = 0; scale < GABOR_SCALES; scale++) {
        const double sigma = sigma_in_wavelengths * wavelengths[scale],
                     frequency = 2 * M_PI / wavelengths[scale];
        for (int pair = 0; pair < GABOR_PAIRS; pair++) {
            const double angle = M_PI * pair / GABOR_ORIENTATIONS;
            const int past_diagonal = pair - GABOR_ORIENTATIONS / 4;
            filters[scale][pair] =
                (GaborFilter){make_wave(sigma, radii[scale], frequency * cos(angle), past_diagonal <= 0),
                              make_wave(sigma, radii[scale], frequency * sin(angle), past_diagonal >= 0)};
        }
    }
}

static const GaborFilter *filters_input(GpuStream *stream) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_filters);
    return gpu_input(stream, filters, sizeof filters);
}

int face_feature_count(const FaceSettings *settings) {
    return settings->features == FACE_GABOR ? GABOR_FEATURES : settings->width * settings->height;
}

int face_texture_count(void) {
    return GABOR_FEATURES;
}

FaceSamples face_samples_scratch(GpuStream *stream, const FaceSettings *settings, int count, bool textures) {
    return (FaceSamples){rows_scratch(stream, count, face_feature_count(settings)),
                         rows_scratch(stream, count, textures ? GABOR_FEATURES : 0)};
}

static void grey_pixels(GpuStream *stream, Image face, Image target) {
    if (face.width == target.width && face.height == target.height)
        image_to_grey(stream, face, 1, target.data);
    else
        image_resize(stream, face, 1, target);
}

static void gabor_features(GpuStream *stream, const GaborFilter *bank, Image face, float *features) {
    const Image grey = gpu_scratch_image(stream, GABOR_SIDE, GABOR_SIDE, 1, DEPTH_F32);
    float *padded = GPU_SCRATCH(stream, float, GABOR_PADDED *GABOR_PADDED);
    float *magnitudes = GPU_SCRATCH(stream, float, GABOR_FEATURES);
    image_resize(stream, face, 1, grey);
    GPU_RUN(stream, gabor_prepare, {GABOR_PADDED, GABOR_PADDED, GABOR_RADIUS}, grey.data, padded);
    GPU_RUN(stream, gabor_bank, {GABOR_PAIRS, GABOR_SCALES}, padded, bank, magnitudes);
    GPU_RUN(stream, gabor_normalise, {GABOR_SCALES, 1}, magnitudes, features);
}

void face_describe(GpuStream *stream, const FaceSettings *settings, const Image *portraits,
                   FaceSamples samples) {
    const bool pixels = settings->features == FACE_PIXELS;
    const Rows gabor = pixels ? samples.textures : samples.features;
    const GaborFilter *bank = gabor.columns > 0 ? filters_input(stream) : NULL;
    GPU_EACH(stream, i, samples.features.count) {
        const Image face =
            settings->input == FACE_PHOTO ? portrait_inner_face(stream, portraits[i]) : portraits[i];
        if (gabor.columns > 0)
            gabor_features(stream, bank, face, rows_part(gabor, i, 1).data);
        if (pixels)
            grey_pixels(stream, face,
                        (Image){rows_part(samples.features, i, 1).data, settings->width, settings->height, 1,
                                DEPTH_F32});
    }
    if (samples.textures.columns > 0)
        rows_normalise(stream, gabor, true, samples.textures);
}
