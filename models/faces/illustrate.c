#include "models/faces/illustrate.h"

#include <string.h>

#include "gpu/kernels/image/pixel.h"
#include "models/faces/features.h"
#include "models/image/resize.h"

enum { MID_GREY = 128 };

static void draw_row(GpuStream *stream, Rows row, Image target) {
    const Image source = {row.data, target.width, target.height, 1, DEPTH_F32};
    target.data = gpu_output(stream, target.data, image_bytes(target));
    image_resize(stream, source, 1, target);
}

void face_draw_mean(GpuStream *stream, const Subspace *subspace, Image target) {
    draw_row(stream, subspace->mean, target);
}

void face_draw_reconstruction(GpuStream *stream, const Subspace *subspace, Image portrait, int components,
                              Image target) {
    const FaceSamples probe = face_samples_scratch(stream, &subspace->settings, 1, false);
    const Rows axes = rows_part(subspace->basis, 0, min_i(components, subspace->components));
    face_describe(stream, &subspace->settings, &portrait, probe);
    rows_add(stream, subspace->mean, NULL, -1, probe.features);
    const Rows face = rows_product(stream, rows_dots(stream, probe.features, axes), axes);
    rows_add(stream, subspace->mean, NULL, 1, face);
    draw_row(stream, face, target);
}

/* A direction's sign means nothing, so its strongest pixel is made white: every device then draws the same.
 */
static void draw_tile(const float *direction, Rect tile, Image target) {
    float strongest = 0;
    for (int i = 0; i < tile.width * tile.height; i++)
        strongest = fabsf(direction[i]) > fabsf(strongest) ? direction[i] : strongest;
    const float gain = strongest != 0 ? (MID_GREY - 1) / strongest : 0;
    for (int y = tile.y; y < tile.y + tile.height; y++)
        for (int x = tile.x; x < tile.x + tile.width; x++)
            ((uint8_t *)target.data)[y * target.width + x] = round_to_u8(MID_GREY + gain * *direction++);
}

void face_draw_basis(GpuStream *stream, const Subspace *subspace, int first, int count, Image target) {
    const int width = subspace->settings.width, height = subspace->settings.height,
              across = target.width / width;
    Rows directions = rows_part(subspace->basis, first, count);
    float *host = gpu_host_scratch(stream, rows_bytes(directions));
    gpu_download(stream, host, directions.data, rows_bytes(directions));
    if (gpu_wait(stream) != STATUS_OK || !host)
        return;
    directions.data = host;
    memset(target.data, MID_GREY, image_bytes(target));
    for (int i = 0; i < count; i++)
        draw_tile(rows_part(directions, i, 1).data,
                  (Rect){i % across * width, i / across * height, width, height}, target);
}
