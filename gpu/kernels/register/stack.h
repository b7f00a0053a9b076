/* Resamples several sources into the bands of one image. */
#pragma once

#include "gpu/kernels/image/sampling.h"

typedef struct {
    Raster source;
    int first_band, bands; /* of the source */
    Homography to_source;
} Layer;

typedef struct {
    Grid grid;
    const Layer *layers;
    int count;
    Interpolation interpolation;
    Raster target;
} StackLayers;

/* A pixel has data only if every layer has. */
KERNEL_FN void stack_layers(const StackLayers *args, int x, int y, bool edge) {
    const Image target = args->target.image;
    const size_t pixel = (size_t)y * (size_t)target.width + (size_t)x;
    size_t sample = pixel * target.channels;
    bool has_data = true;
    for (const Layer *layer = args->layers; has_data && layer < args->layers + args->count; layer++) {
        const Vec2 point = homography_apply(&layer->to_source, (float)x, (float)y);
        const Taps taps = raster_taps(layer->source, point, args->interpolation);
        has_data = taps.count > 0;
        for (int i = 0; has_data && i < layer->bands; i++)
            sample_store(target.data, target.depth, sample++,
                         taps_sample(layer->source.image, &taps, layer->first_band + i));
    }
    raster_mark(args->target, pixel, has_data);
}
KERNEL_MAP(stack_layers, StackLayers)
