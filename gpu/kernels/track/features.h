/* A patch's features, a cell at a time: Felzenszwalb's histograms of gradients, in 16 directions and 8
 * orientations, and 8 channels of colour. Patches are square, and may lie one below the other. */
#pragma once

#include "gpu/kernels/team.h"
#include "gpu/kernels/track/view.h"

typedef struct {
    Grid grid; /* with a margin of 1 */
    const PatchPixel *patch;
    float *across, *down, *least; /* `least` is the projection on a direction one bin away */
} PatchGradient;

/* Takes the gradient of whichever colour changes most. */
KERNEL_FN void patch_gradient(const PatchGradient *args, int x, int y, bool edge) {
    const int side = args->grid.width, row = y % side;
    const PatchPixel *pixel = args->patch + y * side + x;
    const PatchPixel left = pixel[edge && x == 0 ? 0 : -1], right = pixel[edge && x == side - 1 ? 0 : 1];
    const PatchPixel above = args->patch[(y - min_i(row, 1)) * side + x],
                     below = args->patch[(y + min_i(side - 1 - row, 1)) * side + x];
    int best_x = 0, best_y = 0, best = 0;
    UNROLL
    for (int c = 0; c < 3; c++) {
        const int dx = pixel_channel(right, c) - pixel_channel(left, c),
                  dy = pixel_channel(below, c) - pixel_channel(above, c);
        const int strength = dx * dx + dy * dy;
        best_x = strength > best ? dx : best_x;
        best_y = strength > best ? dy : best_y;
        best = max_i(best, strength);
    }
    args->across[y * side + x] = (float)best_x;
    args->down[y * side + x] = (float)best_y;
    args->least[y * side + x] = 0.92388F * sqrtf((float)best);
}
KERNEL_MAP(patch_gradient, PatchGradient)

KERNEL_TABLE float DIRECTION_COSINES[TEAM_LANES] = {1, 0.92388F,  0.70711F,  0.38268F,
                                                    0, -0.38268F, -0.70711F, -0.92388F};
KERNEL_TABLE float DIRECTION_SINES[TEAM_LANES] = {0, 0.38268F, 0.70711F, 0.92388F,
                                                  1, 0.92388F, 0.70711F, 0.38268F};
/* A cell takes a pixel beyond each of its sides, which it shares with its neighbour. */
KERNEL_TABLE float CELL_SHARES[CELL + 2] = {0.3F, 0.7F, 1, 1, 0.7F, 0.3F};

typedef struct {
    Grid grid;
    const float *across, *down, *least;
    float *histograms; /* DIRECTIONS a cell */
    float *energies;
} CellHistograms;

/* Not for NaN. On the CPU the maximum of the bits is one instruction, where lanes_max takes two. */
KERNEL_FN Lanes positive_part(Lanes lanes) {
#if defined(__CUDACC__) || defined(__SANITIZE_ADDRESS__) /* which would check each lane */
    return lanes_max(lanes, lanes_of(0));
#else
    LaneBits bits = (LaneBits)lanes, kept;
    UNROLL
    for (int i = 0; i < TEAM_LANES; i++)
        kept[i] = max_i(bits[i], 0);
    return (Lanes)kept;
#endif
}

/* A gradient counts towards a direction by how far its projection exceeds `least`, so no angle is ever
 * computed. */
KERNEL_FN void cell_histograms(const CellHistograms *args, int x, int y) {
    const int side = CELL * args->grid.width, top = y / args->grid.width * side;
    const Lanes cosines = lanes_load(DIRECTION_COSINES), sines = lanes_load(DIRECTION_SINES),
                zero = lanes_of(0);
    Lanes forward = zero, backward = zero;
    for (int j = 0; j < CELL + 2; j++) {
        const int row = clamp_i(CELL * y + j - 1, top, top + side - 1) * side;
        Lanes row_forward = zero, row_backward = zero;
        UNROLL
        for (int i = 0; i < CELL + 2; i++) {
            const int pixel = row + clamp_i(CELL * x + i - 1, 0, side - 1);
            const Lanes projections = args->across[pixel] * cosines + args->down[pixel] * sines;
            const float least = args->least[pixel];
            row_forward += CELL_SHARES[i] * positive_part(projections - least);
            row_backward += CELL_SHARES[i] * positive_part(-least - projections);
        }
        forward += CELL_SHARES[j] * row_forward;
        backward += CELL_SHARES[j] * row_backward;
    }
    const int cell = y * args->grid.width + x;
    lanes_store(args->histograms + DIRECTIONS * cell, forward);
    lanes_store(args->histograms + DIRECTIONS * cell + TEAM_LANES, backward);
    const float energy = lanes_sum((forward + backward) * (forward + backward));
    if (team_leader())
        args->energies[cell] = energy;
}
KERNEL_TEAM(cell_histograms, CellHistograms)

/* Six hues, brightness, and the likelihood of being the target's colour, from a CellColour in 0..1. */
KERNEL_TABLE float FROM_RED[TEAM_LANES] = {1, 0.5F, -0.5F, -1, -0.5F, 0.5F, 0.3F, 0};
KERNEL_TABLE float FROM_GREEN[TEAM_LANES] = {-0.5F, 0.5F, 1, 0.5F, -0.5F, -1, 0.59F, 0};
KERNEL_TABLE float FROM_BLUE[TEAM_LANES] = {-0.5F, -1, -0.5F, 0.5F, 1, 0.5F, 0.11F, 0};
KERNEL_TABLE float FROM_LIKELIHOOD[TEAM_LANES] = {0, 0, 0, 0, 0, 0, 0, 1};
KERNEL_TABLE float COLOUR_MEANS[TEAM_LANES] = {0, 0, 0, 0, 0, 0, 0.5F, 0};
KERNEL_TABLE float COLOUR_GAINS[TEAM_LANES] = {35, 35, 35, 35, 35, 35, 4, 1};

/* Gradients that are no stronger than a camera's noise are not scaled up. */
enum { NOISE_ENERGY = 150 };

typedef struct {
    Grid grid;
    const float *histograms, *energies;
    const CellColour *colours; /* NULL for only the DIRECTIONS */
    const float *taper;        /* a gain for each row and column, or NULL */
    float *features;
} CellFeatures;

KERNEL_FN Lanes colour_features(CellColour colour) {
    const Lanes mixed = colour.red * lanes_load(FROM_RED) + colour.green * lanes_load(FROM_GREEN) +
                        colour.blue * lanes_load(FROM_BLUE) + colour.likelihood * lanes_load(FROM_LIKELIHOOD);
    const Lanes positive = lanes_max(mixed * (1.0F / UINT8_MAX), lanes_of(0));
    /* A hue saturates, so that a pale shirt counts nearly as much as a vivid one. */
    const Lanes levelled = positive / (1 + lanes_first(positive, 6) * 6);
    return (levelled - lanes_load(COLOUR_MEANS)) * lanes_load(COLOUR_GAINS);
}

/* A histogram is scaled by each of the four blocks of 2 x 2 cells that hold it, clipped, and added up. */
KERNEL_FN void cell_features(const CellFeatures *args, int x, int y) {
    const int side = args->grid.width, row = y % side, cell = y * side + x;
    const Lanes forward = lanes_load(args->histograms + DIRECTIONS * cell),
                backward = lanes_load(args->histograms + DIRECTIONS * cell + TEAM_LANES);
    const Lanes most = lanes_of(0.2F);
    Lanes sums[3] = {lanes_of(0), lanes_of(0), lanes_of(0)};
    UNROLL
    for (int block = 0; block < 4; block++) {
        const int beside = clamp_i(x + block % 2 * 2 - 1, 0, side - 1) - x;
        const int beneath = (clamp_i(row + block / 2 * 2 - 1, 0, side - 1) - row) * side;
        const float *energy = args->energies + cell;
        const float gain =
            1 / sqrtf(energy[0] + energy[beside] + energy[beneath] + energy[beside + beneath] + NOISE_ENERGY);
        sums[0] += lanes_min(gain * forward, most);
        sums[1] += lanes_min(gain * backward, most);
        sums[2] += lanes_min(gain * (forward + backward), most);
    }
    const float taper = args->taper ? args->taper[x] * args->taper[row] : 1;
    float *target = args->features + cell * (args->colours ? CHANNELS : DIRECTIONS);
    lanes_store(target, taper * sums[0]);
    lanes_store(target + TEAM_LANES, taper * sums[1]);
    if (args->colours) {
        lanes_store(target + DIRECTIONS, taper * sums[2]);
        lanes_store(target + DIRECTIONS + TEAM_LANES, taper * colour_features(args->colours[cell]));
    }
}
KERNEL_TEAM(cell_features, CellFeatures)
