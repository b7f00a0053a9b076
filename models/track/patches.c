#include "models/track/patches.h"

#include "gpu/kernels/image/levels.h"
#include "gpu/kernels/track/features.h"
#include "gpu/kernels/track/patch.h"

void patches_measure_levels(GpuStream *stream, Image frame, View view, Levels *levels) {
    const float steps = (float)CLOSE_UP_SIDE / LEVELS_SIDE;
    GPU_RUN(stream, measure_levels, {1, 1}, frame, view.x, view.y, steps * view.ux, steps * view.vy,
            .levels = levels);
}

const PatchPixel *patches_sample(GpuStream *stream, Frame frame, const View *views, int count, int side) {
    PatchPixel *patches = GPU_SCRATCH(stream, PatchPixel, count * side * side);
    GPU_RUN(stream, patch_sample, {side / TILE_SIDE, count * side / TILE_SIDE}, frame.image,
            gpu_input(stream, views, (size_t)count * sizeof *views), frame.levels, patches);
    return patches;
}

float *patches_features(GpuStream *stream, const PatchPixel *patches, int count, int cells,
                        const CellColour *colours, const float *taper) {
    const int side = CELL * cells, pixels = count * side * side, all_cells = count * cells * cells;
    float *features = GPU_SCRATCH(stream, float, all_cells *(colours ? CHANNELS : DIRECTIONS));
    const ScratchMark mark = gpu_scratch_mark(stream);
    float *across = GPU_SCRATCH(stream, float, pixels), *down = GPU_SCRATCH(stream, float, pixels),
          *least = GPU_SCRATCH(stream, float, pixels);
    float *histograms = GPU_SCRATCH(stream, float, all_cells *DIRECTIONS),
          *energies = GPU_SCRATCH(stream, float, all_cells);
    const Grid grid = {cells, count * cells};
    GPU_RUN(stream, patch_gradient, {side, count * side, 1}, patches, across, down, least);
    GPU_RUN(stream, cell_histograms, grid, across, down, least, histograms, energies);
    GPU_RUN(stream, cell_features, grid, histograms, energies, colours, taper, features);
    /* On the CPU, the next probe then works in memory that is still in the cache. */
    if (gpu_stream_device(stream)->kind == DEVICE_CPU && gpu_wait(stream) == STATUS_OK)
        gpu_scratch_rewind(stream, mark);
    return features;
}
