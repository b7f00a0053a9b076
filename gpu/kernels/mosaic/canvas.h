/* Copies between canvases, and out of them. */
#pragma once

#include "gpu/kernels/mosaic/planes.h"

typedef struct {
    Grid grid; /* the target's area */
    CanvasPlanes source, target;
    Rect kept; /* the rest becomes empty */
} MoveCanvas;

KERNEL_FN void move_canvas(const MoveCanvas *args, int column, int row, bool edge) {
    const CanvasPlanes *source = &args->source, *target = &args->target;
    const int x = target->area.x + column, y = target->area.y + row;
    const Rect kept = args->kept;
    const bool old = x >= kept.x && x < kept.x + kept.width && y >= kept.y && y < kept.y + kept.height;
    const size_t to = canvas_pixel(target, x, y), from = old ? canvas_pixel(source, x, y) : 0;
    const uint16_t centrality = old ? source->centrality[from] : 0;
    target->centrality[to] = centrality;
    target->grey[to] = old ? source->grey[from] : NAN;
    const int bytes = target->bands.channels * depth_bytes(target->bands.depth);
    for (int i = 0; centrality > 0 && i < bytes; i++)
        ((uint8_t *)target->bands.data)[to * bytes + i] =
            ((const uint8_t *)source->bands.data)[from * bytes + i];
}
KERNEL_MAP(move_canvas, MoveCanvas)

typedef struct {
    Grid grid;
    CanvasPlanes canvas;
    int left, top;
    float *target;
} CropGrey;

KERNEL_FN void crop_grey(const CropGrey *args, int x, int y, bool edge) {
    const float *row = args->canvas.grey + canvas_pixel(&args->canvas, args->left, args->top + y);
    (args->target + (size_t)y * (size_t)args->grid.width)[x] = row[x];
}
KERNEL_MAP(crop_grey, CropGrey)

typedef struct {
    Grid grid;
    CanvasPlanes canvas;
    int left, top;
    Raster target;
} ExportCanvas;

KERNEL_FN void export_canvas(const ExportCanvas *args, int x, int y, bool edge) {
    const Image bands = args->canvas.bands, target = args->target.image;
    const size_t from = canvas_pixel(&args->canvas, args->left + x, args->top + y);
    const size_t to = (size_t)y * (size_t)target.width + (size_t)x;
    const bool has_data = args->canvas.centrality[from] > 0;
    for (int band = 0; has_data && band < bands.channels; band++)
        sample_store(target.data, target.depth, to * target.channels + band,
                     sample_at(bands.data, bands.depth, from * bands.channels + band));
    raster_mark(args->target, to, has_data);
}
KERNEL_MAP(export_canvas, ExportCanvas)
