/* Draws a frame on the canvas. A pixel belongs to the frame that saw it nearest to its centre, where lenses
 * are sharpest and relief leans least, so seams run midway between frames. Only a strip along a seam is a
 * mixture: averaging the whole overlap would blur whatever is not flat. */
#pragma once

#include "gpu/kernels/block.h"
#include "gpu/kernels/mosaic/planes.h"

enum { SEAM_SAMPLES = 64 /* along each side of a frame */ };
#define UNSEEN_SHARE 0.002F /* of a pixel: too little to change it */

/* From 1 at a frame's edge to UINT16_MAX at its centre. */
KERNEL_FN float centrality_at(Vec2 point, int width, int height) {
    const float x = (2 * point.x + 1) / (float)width - 1, y = (2 * point.y + 1) / (float)height - 1;
    return rintf(max_f(UINT16_MAX * (1 - x * x) * (1 - y * y), 1));
}

/* A new frame's share of a pixel: a half at the seam, 0 at its own edge and 1 at the mosaic's. */
KERNEL_FN float feather_share(float centrality, float old_centrality) {
    float odds = min_f(old_centrality / centrality, 4);
    UNROLL
    for (int squaring = 0; squaring < 4; squaring++)
        odds *= odds;
    return 1 / (1 + odds);
}

typedef struct {
    Grid grid; /* 1 x 1 */
    CanvasPlanes canvas;
    MaskedPlane grey; /* the frame's */
    Lens lens;
    Homography to_planes; /* from the frame's ideal coordinates */
    Levelling *levelling;
    float *overlap; /* the share of the frame that lies on data */
} MeasureSeam;

typedef struct {
    double weight, frame, picture, grey;
    int overlapping;
} SeamSums;

KERNEL_FN void add_seam_sample(const MeasureSeam *args, Vec2 point, SeamSums *sums) {
    const CanvasPlanes *canvas = &args->canvas;
    const MaskedPlane grey = args->grey;
    const Vec2 ideal = lens_correct(&args->lens, point),
               at = homography_apply(&args->to_planes, ideal.x, ideal.y);
    if (!lies_inside(at, canvas->area.width, canvas->area.height))
        return;
    const size_t pixel = nearest_pixel(at, canvas->area.width, canvas->area.height);
    const float value = grey.data[nearest_pixel(point, grey.width, grey.height)];
    sums->overlapping += canvas->centrality[pixel] > 0;
    if (!is_number(value + canvas->grey[pixel]))
        return;
    const float share =
        feather_share(centrality_at(point, grey.width, grey.height), canvas->centrality[pixel]);
    const double weight = share * (1 - share) + 1e-4F;
    const Raster picture = {canvas->bands, false};
    sums->weight += weight;
    sums->frame += weight * value;
    sums->picture += weight * raster_grey(picture, pixel);
    sums->grey += weight * canvas->grey[pixel];
}

/* Both sides of a seam are equally far from their centres, so vignetting does not bias the gain. */
KERNEL_FN void measure_seam(const MeasureSeam *args, char *unused, int column, int row) {
    const float followed = 0.9F; /* of a change of exposure; less than all keeps errors from adding up */
    const float most_gain = 4;
    SeamSums sums = {0, 0, 0, 0, 0};
    FOR_ROWS(y, SEAM_SAMPLES) {
        FOR_COLUMNS(x, SEAM_SAMPLES) {
            const Vec2 point = {((float)x + 0.5F) * (float)args->grey.width / SEAM_SAMPLES - 0.5F,
                                ((float)y + 0.5F) * (float)args->grey.height / SEAM_SAMPLES - 0.5F};
            add_seam_sample(args, point, &sums);
        }
    }
    const double weight = block_sum_f64(sums.weight), frame = block_sum_f64(sums.frame);
    const double picture = block_sum_f64(sums.picture), grey = block_sum_f64(sums.grey);
    const int overlapping = block_sum_i32(sums.overlapping);
    const float ratio = frame * picture > 0 ? clamp_f((float)(picture / frame), 1 / most_gain, most_gain) : 1;
    const Levelling levelling = {1 + followed * (ratio - 1),
                                 weight > 0 ? (float)((grey - frame) / weight) : 0};
    if (block_leader()) {
        *args->levelling = levelling;
        *args->overlap = (float)overlapping / (SEAM_SAMPLES * SEAM_SAMPLES);
    }
}
KERNEL_BLOCK(measure_seam, MeasureSeam, char, 1024)

typedef struct {
    Grid grid; /* the frame's box on the canvas, whose corner is (left, top) */
    int left, top;
    CanvasPlanes canvas;
    Raster frame;
    MaskedPlane grey;
    Projection to_frame; /* from the grid */
    const Levelling *levelling;
    bool feather; /* otherwise each pixel is one of a frame's own */
    bool gain;
} DrawFrame;

KERNEL_FN void mix_bands(const DrawFrame *args, size_t pixel, Vec2 point, float share, Interpolation kind) {
    const Image bands = args->canvas.bands;
    const Taps taps = raster_taps(args->frame, point, kind);
    const float gain = args->gain ? args->levelling->gain : 1;
    for (int band = 0; band < bands.channels; band++) {
        const size_t index = pixel * bands.channels + band;
        const float old = share < 1 ? (1 - share) * sample_at(bands.data, bands.depth, index) : 0;
        sample_store(bands.data, bands.depth, index,
                     old + share * gain * taps_sample(args->frame.image, &taps, band));
    }
}

KERNEL_FN void mix_grey(const DrawFrame *args, size_t pixel, Vec2 point, float share) {
    const float old = args->canvas.grey[pixel];
    const float grey = masked_cubic(args->grey, point, false) + args->levelling->offset;
    if (is_number(grey))
        args->canvas.grey[pixel] = is_number(old) ? old + share * (grey - old) : grey;
}

KERNEL_FN void draw_frame(const DrawFrame *args, int x, int y, bool edge) {
    const CanvasPlanes *canvas = &args->canvas;
    const int width = args->grey.width, height = args->grey.height;
    const Vec2 point = projection_apply(&args->to_frame, (float)x, (float)y);
    if (!lies_inside(point, width, height) ||
        !raster_has_data(args->frame, nearest_pixel(point, width, height)))
        return;
    const size_t pixel = canvas_pixel(canvas, args->left + x, args->top + y);
    const float centrality = centrality_at(point, width, height), old_centrality = canvas->centrality[pixel];
    const float share = feather_share(centrality, old_centrality);
    if (share < UNSEEN_SHARE)
        return;
    mix_grey(args, pixel, point, share);
    if (args->feather)
        mix_bands(args, pixel, point, share, INTERPOLATE_CUBIC);
    else if (centrality > old_centrality)
        mix_bands(args, pixel, point, 1, INTERPOLATE_NEAREST);
    canvas->centrality[pixel] = (uint16_t)(int)max_f(centrality, old_centrality);
}
KERNEL_MAP(draw_frame, DrawFrame)
