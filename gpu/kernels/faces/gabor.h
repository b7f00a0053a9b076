/* The texture of a face: Gabor magnitudes of its logarithm, which ignore lighting and small shifts.
 *
 * A filter is the product of a complex wave across and one down, so it is applied as two passes. Orientations
 * t and 180 - t differ only in the sign of the wave across, and come from the same four real convolutions.
 */
#pragma once

#include "gpu/kernels/block.h"

enum {
    GABOR_SIDE = 64,
    GABOR_SCALES = 3,
    GABOR_ORIENTATIONS = 8,
    GABOR_PAIRS = GABOR_ORIENTATIONS / 2 + 1,
    GABOR_CELL = 4,
    GABOR_CELLS = GABOR_SIDE / GABOR_CELL,
    GABOR_PLANE = GABOR_CELLS * GABOR_CELLS,
    GABOR_FEATURES = GABOR_SCALES * GABOR_ORIENTATIONS * GABOR_PLANE,
    GABOR_FINE_RADIUS = 5,
    GABOR_MIDDLE_RADIUS = 8,
    GABOR_RADIUS = 12,
    GABOR_PADDED = GABOR_SIDE + 2 * GABOR_RADIUS,
};

/* Taps from the centre outwards. The real part is even and the imaginary part odd. */
typedef struct {
    float even[GABOR_RADIUS + 1], odd[GABOR_RADIUS + 1];
} GaborWave;

typedef struct {
    GaborWave across, down;
} GaborFilter;

typedef struct {
    Grid grid; /* GABOR_PADDED a side, with a margin of GABOR_RADIUS */
    const float *grey;
    float *padded;
} GaborPrepare;

/* The natural logarithm of a normal number, to 2e-6. Unlike logf it vectorises, and is the same on every
 * device, which matters because the square roots that follow magnify rounding in flat parts. */
KERNEL_FN float plain_log(float value) {
    const uint32_t one = 0x3f800000, root_of_half = 0x3f3504f3, fraction_bits = 23;
    FloatBits reduced = {value};
    const int exponent =
        (int)((reduced.bits + (one - root_of_half)) >> fraction_bits) - (int)(one >> fraction_bits);
    reduced.bits -= (uint32_t)exponent << fraction_bits;
    const float z = (reduced.value - 1) / (reduced.value + 1), square = z * z;
    return (float)exponent * 0.69314718F + 2 * z * (1 + square * (1.0F / 3 + square * (1.0F / 5)));
}

KERNEL_FN void gabor_prepare(const GaborPrepare *args, int x, int y, bool edge) {
    const float black_level = 4; /* keeps the noise of deep shadows from being magnified */
    const int column = edge ? reflect_index(x - GABOR_RADIUS, GABOR_SIDE) : x - GABOR_RADIUS;
    const int row = edge ? reflect_index(y - GABOR_RADIUS, GABOR_SIDE) : y - GABOR_RADIUS;
    args->padded[y * GABOR_PADDED + x] =
        plain_log(clamp_f(args->grey[row * GABOR_SIDE + column], 0, 255) + black_level);
}
KERNEL_MAP(gabor_prepare, GaborPrepare)

typedef struct {
    Grid grid; /* GABOR_PAIRS x GABOR_SCALES */
    const float *padded;
    const GaborFilter *filters; /* one for each cell */
    float *magnitudes;          /* by scale, orientation, row and column */
} GaborBank;

typedef struct {
    GaborFilter filter;
    float real[GABOR_PADDED * GABOR_SIDE], imaginary[GABOR_PADDED * GABOR_SIDE];
    float sums[2][GABOR_CELLS][GABOR_SIDE]; /* for both orientations, over the rows of a cell */
} GaborShared;

typedef struct {
    float even, odd;
} WaveResponse;

KERNEL_FN WaveResponse wave_response(const GaborWave *wave, const float *centre, int step, int radius) {
    WaveResponse response = {wave->even[0] * centre[0], 0};
    UNROLL
    for (int tap = 1; tap <= radius; tap++) {
        const float after = centre[tap * step], before = centre[-tap * step];
        response.even += wave->even[tap] * (after + before);
        response.odd += wave->odd[tap] * (after - before);
    }
    return response;
}

KERNEL_FN float modulus(float real, float imaginary) {
    return sqrtf(real * real + imaginary * imaginary);
}

KERNEL_FN void gabor_across(const float *padded, GaborShared *shared, int radius) {
    FOR_ROWS(y, GABOR_SIDE + 2 * radius) {
        const float *row = padded + (y + GABOR_RADIUS - radius) * GABOR_PADDED + GABOR_RADIUS;
        SIMD_LOOP()
        FOR_COLUMNS(x, GABOR_SIDE) {
            const WaveResponse response = wave_response(&shared->filter.across, row + x, 1, radius);
            shared->real[y * GABOR_SIDE + x] = response.even;
            shared->imaginary[y * GABOR_SIDE + x] = response.odd;
        }
    }
}

KERNEL_FN void gabor_down(GaborShared *shared, int radius) {
    const GaborWave *wave = &shared->filter.down;
    FOR_ROWS(cell, GABOR_CELLS) {
        FOR_COLUMNS(x, GABOR_SIDE)
            shared->sums[0][cell][x] = shared->sums[1][cell][x] = 0;
        for (int y = cell * GABOR_CELL; y < (cell + 1) * GABOR_CELL; y++) {
            SIMD_LOOP()
            FOR_COLUMNS(x, GABOR_SIDE) {
                const int centre = (y + radius) * GABOR_SIDE + x;
                const WaveResponse a = wave_response(wave, shared->real + centre, GABOR_SIDE, radius);
                const WaveResponse b = wave_response(wave, shared->imaginary + centre, GABOR_SIDE, radius);
                shared->sums[0][cell][x] += modulus(a.even - b.odd, a.odd + b.even);
                shared->sums[1][cell][x] += modulus(a.even + b.odd, a.odd - b.even);
            }
        }
    }
}

/* The radius is a constant in each call, so that the taps unroll. */
KERNEL_FN void gabor_convolve(const float *padded, GaborShared *shared, int radius) {
    gabor_across(padded, shared, radius);
    block_sync();
    gabor_down(shared, radius);
    block_sync();
}

KERNEL_FN int mirrored_orientation(int orientation) {
    return (GABOR_ORIENTATIONS - orientation) % GABOR_ORIENTATIONS;
}

KERNEL_FN void gabor_bank(const GaborBank *args, GaborShared *shared, int pair, int scale) {
    const float *filter = (const float *)&args->filters[scale * GABOR_PAIRS + pair];
    FOR_THREADS(i, (int)(sizeof(GaborFilter) / sizeof *filter))
        ((float *)&shared->filter)[i] = filter[i];
    block_sync();
    if (scale == 0)
        gabor_convolve(args->padded, shared, GABOR_FINE_RADIUS);
    else if (scale == 1)
        gabor_convolve(args->padded, shared, GABOR_MIDDLE_RADIUS);
    else
        gabor_convolve(args->padded, shared, GABOR_RADIUS);
    for (int side = 0; side < (mirrored_orientation(pair) == pair ? 1 : 2); side++) {
        const int plane = scale * GABOR_ORIENTATIONS + (side ? mirrored_orientation(pair) : pair);
        FOR_THREADS(i, GABOR_PLANE) {
            const float *sums = &shared->sums[side][i / GABOR_CELLS][i % GABOR_CELLS * GABOR_CELL];
            args->magnitudes[plane * GABOR_PLANE + i] =
                (sums[0] + sums[1] + sums[2] + sums[3]) / (GABOR_CELL * GABOR_CELL);
        }
    }
}
KERNEL_BLOCK(gabor_bank, GaborBank, GaborShared, 512)

/* Scales each cell to unit length across the orientations and takes square roots. Then mixes in a little of
 * the mirror image, since most of what differs between a face's two halves is pose. A cell is a scale. */
typedef struct {
    Grid grid;
    const float *magnitudes;
    float *features;
} GaborNormalise;

typedef struct {
    float roots[GABOR_ORIENTATIONS][GABOR_PLANE];
} GaborRoots;

KERNEL_FN void gabor_normalise(const GaborNormalise *args, GaborRoots *shared, int scale, int unused) {
    const float noise = 0.005F, mirror_share = 0.15F;
    const int first = scale * GABOR_ORIENTATIONS * GABOR_PLANE;
    const float *magnitudes = args->magnitudes + first;
    FOR_THREADS(i, GABOR_PLANE) {
        float squares = noise * noise;
        UNROLL
        for (int plane = 0; plane < GABOR_ORIENTATIONS; plane++)
            squares += magnitudes[plane * GABOR_PLANE + i] * magnitudes[plane * GABOR_PLANE + i];
        UNROLL
        for (int plane = 0; plane < GABOR_ORIENTATIONS; plane++)
            shared->roots[plane][i] = sqrtf(magnitudes[plane * GABOR_PLANE + i] / sqrtf(squares));
    }
    block_sync();
    for (int plane = 0; plane < GABOR_ORIENTATIONS; plane++) {
        FOR_THREADS(i, GABOR_PLANE) {
            const float own = shared->roots[plane][i];
            const float mirrored = shared->roots[mirrored_orientation(plane)][i ^ (GABOR_CELLS - 1)];
            args->features[first + plane * GABOR_PLANE + i] = own + mirror_share * (mirrored - own);
        }
    }
}
KERNEL_BLOCK(gabor_normalise, GaborNormalise, GaborRoots, GABOR_PLANE)
