/* Cuts a turned and scaled view out of an image, repeating the image's border. */
#pragma once

#include "gpu/kernels/faces/face.h"
#include "gpu/kernels/image/pixel.h"

/* Point (x, y) of a view lies at origin + x across + y down in its image. */
typedef struct {
    FacePoint origin, across, down;
} FaceView;

typedef struct {
    Grid grid;
    Image source;
    float gain;
    FaceView view;
    int samples;  /* along each side of a target pixel, so that a large face does not alias */
    Image target; /* 8 bits; grey only if the source is */
} CutView;

KERNEL_FN FacePoint view_to_image(FaceView view, float x, float y) {
    const FacePoint point = {view.origin.x + x * view.across.x + y * view.down.x,
                             view.origin.y + x * view.across.y + y * view.down.y};
    return point;
}

KERNEL_FN void add_bilinear(Image source, Depth depth, int colours, FacePoint point, float *sums) {
    const float x = clamp_f(point.x - 0.5F, 0, (float)(source.width - 1));
    const float y = clamp_f(point.y - 0.5F, 0, (float)(source.height - 1));
    const int left = (int)x, top = (int)y;
    const float across = x - (float)left, down = y - (float)top;
    const size_t first = ((size_t)top * source.width + left) * source.channels;
    const size_t right = left + 1 < source.width ? source.channels : 0;
    const size_t below = top + 1 < source.height ? (size_t)source.width * source.channels : 0;
    for (int i = 0; i < colours; i++) {
        const size_t at = first + i;
        const float a = sample_at(source.data, depth, at), b = sample_at(source.data, depth, at + right);
        const float c = sample_at(source.data, depth, at + below);
        const float d = sample_at(source.data, depth, at + below + right);
        const float upper = a + across * (b - a), lower = c + across * (d - c);
        sums[i] += upper + down * (lower - upper);
    }
}

KERNEL_FN void cut_view_as(const CutView *args, int x, int y, Depth depth, int colours) {
    const float step = 1 / (float)args->samples;
    float sums[3] = {0, 0, 0};
    for (int row = 0; row < args->samples; row++) {
        for (int column = 0; column < args->samples; column++) {
            const FacePoint point = view_to_image(args->view, (float)x + ((float)column + 0.5F) * step,
                                                  (float)y + ((float)row + 0.5F) * step);
            add_bilinear(args->source, depth, colours, point, sums);
        }
    }
    uint8_t *target = (uint8_t *)args->target.data + (y * args->grid.width + x) * colours;
    for (int i = 0; i < colours; i++)
        target[i] = round_to_u8(args->gain * step * step * sums[i]);
}

KERNEL_FN void cut_view(const CutView *args, int x, int y, bool edge) {
    const Depth depth = args->source.depth;
    if (args->target.channels == 1)
        cut_view_as(args, x, y, depth, 1);
    else if (depth == DEPTH_U8)
        cut_view_as(args, x, y, DEPTH_U8, 3);
    else
        cut_view_as(args, x, y, depth, 3);
}
KERNEL_MAP(cut_view, CutView)
