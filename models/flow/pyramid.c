#include "models/flow/pyramid.h"

#include "gpu/kernels/flow/pyramid.h"
#include "models/image/convert.h"

/* Levels go on to about half a patch, which lets the search follow motions of a quarter of the frame. */
enum { SHORTEST_SIDE = 4 };

/* Claims `bytes` at offset `*used`, and returns the address `skip` bytes into them. */
static void *claim(char *memory, size_t *used, size_t bytes, size_t skip) {
    const size_t offset = *used;
    *used += (bytes + GPU_ALIGNMENT - 1) / GPU_ALIGNMENT * GPU_ALIGNMENT;
    return memory ? memory + offset + skip : NULL;
}

static size_t lay_out(Pyramid *pyramid, char *memory, int width, int height, int finest) {
    size_t used = 0;
    *pyramid = (Pyramid){.finest = finest};
    while (pyramid->count <= finest ||
           (min_i(width, height) >= SHORTEST_SIDE && pyramid->count < MOST_LEVELS)) {
        Level level = {width, height, claim(memory, &used, sizeof(Colour) * width * height, 0)};
        const size_t row = sizeof(float) * texture_pitch(level);
        if (pyramid->count >= finest)
            level.texture = claim(memory, &used, row * (height + 2 * TEXTURE_BORDER),
                                  (row + sizeof(float)) * TEXTURE_BORDER);
        pyramid->levels[pyramid->count++] = level;
        width = divide_up(width, 2);
        height = divide_up(height, 2);
    }
    return used;
}

size_t pyramid_bytes(int width, int height, int finest) {
    Pyramid pyramid;
    return lay_out(&pyramid, NULL, width, height, finest);
}

static const GpuKernel *importer_of(Image frame) {
    if (frame.depth == DEPTH_U8 && frame.channels == 1)
        return &flow_import_grey8_kernel;
    return frame.depth == DEPTH_U8 && frame.channels == 3 ? &flow_import_rgb8_kernel
                                                          : &flow_import_any_kernel;
}

static void fill(GpuStream *stream, Image frame, const Pyramid *pyramid) {
    const Level *levels = pyramid->levels;
    gpu_run(stream, importer_of(frame),
            &(FlowImport){{frame.width, frame.height}, frame, image_levels(stream, frame), levels[0].colour});
    for (int i = 1; i < pyramid->count; i++)
        GPU_RUN(stream, flow_halve, {levels[i].width, levels[i].height, 1}, levels[i - 1], levels[i].colour);
    GPU_EACH(stream, i, pyramid->count - pyramid->finest) {
        const Level level = levels[pyramid->finest + i];
        const Grid tiles = {divide_up(texture_pitch(level), TEXTURE_TILE_WIDTH),
                            divide_up(level.height + 2 * TEXTURE_BORDER, TEXTURE_TILE_HEIGHT)};
        GPU_RUN(stream, flow_texture, tiles, level);
    }
}

Pyramid pyramid_build(GpuStream *stream, Image frame, int finest, void *memory) {
    Pyramid pyramid;
    if (!memory)
        memory = gpu_scratch(stream, pyramid_bytes(frame.width, frame.height, finest));
    lay_out(&pyramid, memory, frame.width, frame.height, finest);
    fill(stream, frame, &pyramid);
    return pyramid;
}
