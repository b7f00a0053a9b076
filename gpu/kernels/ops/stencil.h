/* The small filters on 8-bit images of 1, 3 or 4 channels, in 16-bit integers. A thread walks down a stretch
 * of columns. It filters each row across as it arrives, and keeps the partial results of the rows that are
 * still open, so every byte is loaded once. The border is mirrored. */
#pragma once

#include "gpu/kernels/ops/run.h"

enum { STENCIL_CELL = 2048, STENCIL_HALO = 8 };

typedef enum {
    STENCIL_BINOMIAL3,
    STENCIL_BINOMIAL5,
    STENCIL_BOX3,
    STENCIL_BOX5,
    STENCIL_ERODE,
    STENCIL_DILATE,
    STENCIL_SOBEL_X,
    STENCIL_SOBEL_Y,
    STENCIL_SOBEL_MAGNITUDE
} StencilKind;

typedef struct {
    Grid grid; /* a cell is STENCIL_CELL bytes by `rows` */
    Image source;
    uint8_t *target;
    int rows;
} Stencil;

/* Byte `index` of a row, which may be up to two pixels outside it. The row has at least three. */
KERNEL_FN uint8_t mirrored_byte(const uint8_t *row, int index, int size, int channels) {
    const int beyond = index < 0       ? -((channels - 1 - index) / channels)
                       : index >= size ? (index - size) / channels + 1
                                       : 0;
    return row[clamp_i(index - 2 * beyond * channels, 0, size - 1)];
}

#ifdef __CUDACC__

/* Neighbouring samples in 16-bit lanes. */
typedef uint32_t Wide;
enum { WIDE_LANES = 2, STENCIL_RUN = RUN_BYTES, WINDOW_BYTES = STENCIL_RUN + 2 * STENCIL_HALO };

/* A run of one row, with the halo on each side. */
typedef struct {
    Pack words[WINDOW_BYTES / PACK_BYTES];
} Window;

KERNEL_FN Wide wide_of(uint32_t value) {
    return value * 0x10001U;
}

KERNEL_FN Wide wide_min(Wide a, Wide b) {
    return __vminu2(a, b);
}

KERNEL_FN Wide wide_max(Wide a, Wide b) {
    return __vmaxu2(a, b);
}

KERNEL_FN Wide window_at(const Window *window, int index) {
    const int at = index + STENCIL_HALO;
    if (at % 4 < 3)
        return __byte_perm(window->words[at / 4], 0, 0x4140 + at % 4 * 0x101);
    return __byte_perm(window->words[at / 4], window->words[at / 4 + 1], 0x0403) & 0x00ff00ff;
}

KERNEL_FN void window_load(Window *window, const uint8_t *row, int first, int size, int channels) {
    Pack *words = window->words;
    if (size % RUN_BYTES != 0) {
        FOR_ALL(i, WINDOW_BYTES)
            run_set_byte(words, i, mirrored_byte(row, first + i - STENCIL_HALO, size, channels));
        return;
    }
    run_load_whole(words + 2, row + first);
    const uint2 left = __ldg((const uint2 *)(row + max_i(first - STENCIL_HALO, 0)));
    const uint2 right = __ldg((const uint2 *)(row + min_i(first + RUN_BYTES, size - STENCIL_HALO)));
    words[0] = left.x, words[1] = left.y, words[6] = right.x, words[7] = right.y;
}

/* At an end of the row the halo is in the run itself. Apart from loading, so that nothing waits for a load.
 */
KERNEL_FN void window_mirror(Window *window, int first, int size, int channels) {
    Pack *words = window->words;
    if (first == 0 && size % RUN_BYTES == 0)
        FOR_ALL(i, 2 * channels) {
            const int at = STENCIL_HALO - 1 - i;
            run_set_byte(words, at, run_byte(words, at + 2 * (i / channels + 1) * channels));
        }
    if (first + RUN_BYTES == size)
        FOR_ALL(i, 2 * channels) {
            const int at = STENCIL_HALO + RUN_BYTES + i;
            run_set_byte(words, at, run_byte(words, at - 2 * (i / channels + 1) * channels));
        }
}

#else

typedef uint16_t Wide;
enum { WIDE_LANES = 1, STENCIL_RUN = STENCIL_CELL };

typedef struct {
    const uint8_t *bytes;
} Window;

KERNEL_FN Wide wide_of(uint32_t value) {
    return (Wide)value;
}

KERNEL_FN Wide wide_min(Wide a, Wide b) {
    return a < b ? a : b;
}

KERNEL_FN Wide wide_max(Wide a, Wide b) {
    return a > b ? a : b;
}

KERNEL_FN Wide window_at(const Window *window, int index) {
    return window->bytes[index];
}

/* Reads the row in place, unless the halo leaves it. */
KERNEL_FN Window window_over(const uint8_t *row, int first, int size, int channels, uint8_t *padded) {
    const int count = min_i(size - first, STENCIL_RUN);
    if (first > 0 && first + count + STENCIL_HALO <= size)
        return (Window){row + first};
    uint8_t *run = padded + STENCIL_HALO;
    FOR_ALL(i, count)
        run[i] = row[first + i];
    for (int i = 0; i < 2 * channels; i++) {
        run[-1 - i] = mirrored_byte(row, first - 1 - i, size, channels);
        run[count + i] = mirrored_byte(row, first + count + i, size, channels);
    }
    return (Window){run};
}

#endif

enum { STENCIL_WIDES = STENCIL_RUN / WIDE_LANES, SOBEL_BIAS = 4 * UINT8_MAX };

typedef Wide OpenRows[4][STENCIL_WIDES];

KERNEL_FN int stencil_radius(StencilKind kind) {
    return kind == STENCIL_BINOMIAL5 || kind == STENCIL_BOX5 ? 2 : 1;
}

/* Each adds a row to the open ones, and returns the row that this completes. */
KERNEL_FN Wide down_three(Wide *older, Wide *newer, Wide row, int middle) {
    const Wide complete = *older + row;
    *older = *newer + middle * row;
    *newer = row;
    return complete;
}

KERNEL_FN Wide down_five(OpenRows open, int i, Wide row, int near, int middle) {
    const Wide complete = open[0][i] + row;
    open[0][i] = open[1][i] + near * row;
    open[1][i] = open[2][i] + middle * row;
    open[2][i] = open[3][i] + near * row;
    open[3][i] = row;
    return complete;
}

KERNEL_FN Wide wide_extreme(bool greatest, Wide a, Wide b) {
    return greatest ? wide_max(a, b) : wide_min(a, b);
}

KERNEL_FN Wide down_extreme(OpenRows open, int i, Wide row, bool greatest) {
    const Wide complete = wide_extreme(greatest, open[0][i], row);
    open[0][i] = wide_extreme(greatest, open[1][i], row);
    open[1][i] = row;
    return complete;
}

/* Lanes cannot be negative, so derivatives carry SOBEL_BIAS. */
KERNEL_FN Wide down_difference(OpenRows open, int i, Wide row) {
    const Wide complete = row + wide_of(SOBEL_BIAS) - open[2][i];
    open[2][i] = open[3][i];
    open[3][i] = row;
    return complete;
}

KERNEL_FN Wide saturate_derivative(Wide biased) {
    return wide_min(wide_max(biased, wide_of(SOBEL_BIAS)) - wide_of(SOBEL_BIAS), wide_of(UINT8_MAX));
}

KERNEL_FN uint32_t wide_lane(Wide wide, int lane) {
    return (uint32_t)wide >> 16 * lane & UINT16_MAX;
}

/* The nearest whole number to sum / area, for sums of up to 25 bytes. */
KERNEL_FN Wide wide_mean(Wide sum, uint32_t area) {
    Wide mean = 0;
    for (int lane = 0; lane < WIDE_LANES; lane++)
        mean |=
            (Wide)(((uint16_t)(wide_lane(sum, lane) + area / 2) * ((1 << 17) / area + 1) >> 17) << 16 * lane);
    return mean;
}

KERNEL_FN Wide wide_magnitude(Wide biased_x, Wide biased_y) {
    Wide magnitude = 0;
    for (int lane = 0; lane < WIDE_LANES; lane++) {
        const float x = float_of_whole(wide_lane(biased_x, lane)) - SOBEL_BIAS;
        const float y = float_of_whole(wide_lane(biased_y, lane)) - SOBEL_BIAS;
        magnitude |= (Wide)(whole_of_float(sqrtf(x * x + y * y), UINT8_MAX) << 16 * lane);
    }
    return magnitude;
}

/* Takes the samples number `i` of a new row. The low byte of each lane that it returns is a result. */
KERNEL_FN Wide stencil_step(StencilKind kind, const Window *window, OpenRows open, int i, int channels) {
    const int at = i * WIDE_LANES;
    const Wide left = window_at(window, at - channels), right = window_at(window, at + channels);
    const Wide centre = window_at(window, at), sides = left + right;
    const Wide far = stencil_radius(kind) == 2
                         ? window_at(window, at - 2 * channels) + window_at(window, at + 2 * channels)
                         : 0;
    const Wide smooth = sides + 2 * centre, slope = right + wide_of(UINT8_MAX) - left;
    const bool greatest = kind == STENCIL_DILATE;
    switch (kind) {
    case STENCIL_BINOMIAL3:
        return (Wide)(down_three(&open[0][i], &open[1][i], smooth, 2) + wide_of(8)) >> 4;
    case STENCIL_BINOMIAL5:
        return (Wide)(down_five(open, i, far + 4 * sides + 6 * centre, 4, 6) + wide_of(128)) >> 8;
    case STENCIL_BOX3:
        return wide_mean(down_three(&open[0][i], &open[1][i], sides + centre, 1), 9);
    case STENCIL_BOX5:
        return wide_mean(down_five(open, i, far + sides + centre, 1, 1), 25);
    case STENCIL_SOBEL_X:
        return saturate_derivative(down_three(&open[0][i], &open[1][i], slope, 2));
    case STENCIL_SOBEL_Y:
        return saturate_derivative(down_difference(open, i, smooth));
    case STENCIL_SOBEL_MAGNITUDE:
        return wide_magnitude(down_three(&open[0][i], &open[1][i], slope, 2),
                              down_difference(open, i, smooth));
    default:
        return down_extreme(open, i, wide_extreme(greatest, wide_extreme(greatest, left, right), centre),
                            greatest);
    }
}

KERNEL_FN const uint8_t *mirrored_row(Image image, int y) {
    const int inside = y < 0 ? -y : y < image.height ? y : max_i(2 * image.height - 2 - y, 0);
    return (const uint8_t *)image.data + (size_t)inside * (size_t)(image.width * image.channels);
}

/* Rows [top, bottom) of the run that starts at byte `first`. */
KERNEL_FN void stencil_walk(const Stencil *args, int first, int top, int bottom, StencilKind kind,
                            int channels) {
    const int size = args->source.width * channels, radius = stencil_radius(kind);
    const int count = min_i(size - first, STENCIL_RUN);
    OpenRows open;
    FOR_RUN(i, count, STENCIL_WIDES)
        open[0][i] = open[1][i] = open[2][i] = open[3][i] = 0;
#ifdef __CUDACC__
    Window next;
    window_load(&next, mirrored_row(args->source, top - radius), first, size, channels);
    for (int y = top - 2 * radius; y < bottom; y++) {
        Window window = next;
        if (y + 1 < bottom)
            window_load(&next, mirrored_row(args->source, y + radius + 1), first, size, channels);
        window_mirror(&window, first, size, channels);
        Pack run[RUN_PACKS];
        FOR_ALL(i, RUN_PACKS)
            run[i] = __byte_perm(stencil_step(kind, &window, open, 2 * i, channels),
                                 stencil_step(kind, &window, open, 2 * i + 1, channels), 0x6420);
        if (y >= top)
            run_store(args->target + (size_t)y * size + first, run, count);
    }
#else
    uint8_t padded[STENCIL_RUN + 2 * STENCIL_HALO];
    for (int y = top - 2 * radius; y < bottom; y++) {
        const Window window =
            window_over(mirrored_row(args->source, y + radius), first, size, channels, padded);
        const uint8_t *ahead = mirrored_row(args->source, y + radius + 1) + first;
        /* What comes before the first complete row is written over. */
        uint8_t *target = args->target + (size_t)max_i(y, top) * (size_t)size + first;
        for (int done = 0; done < count; done += RUN_BYTES) {
            prefetch(ahead, done, RUN_BYTES);
            prefetch(target, size + done, RUN_BYTES);
            const int end = min_i(done + RUN_BYTES, count);
            SIMD_LOOP()
            for (int i = done; i < end; i++)
                target[i] = (uint8_t)stencil_step(kind, &window, open, i, channels);
        }
    }
#endif
}

KERNEL_FN void stencil_cell(const Stencil *args, int x, int y, StencilKind kind) {
    const int channels = args->source.channels, top = y * args->rows;
    const int bottom = min_i(top + args->rows, args->source.height);
    const int share = cell_share((size_t)args->source.width * (size_t)channels, x, STENCIL_CELL);
    FOR_THREADS(number, divide_up(share, STENCIL_RUN)) {
        const int first = x * STENCIL_CELL + number * STENCIL_RUN;
        /* Only the GPU gains by a constant number of channels. */
        if (WIDE_LANES == 1)
            stencil_walk(args, first, top, bottom, kind, channels);
        else if (channels == 1)
            stencil_walk(args, first, top, bottom, kind, 1);
        else if (channels == 3)
            stencil_walk(args, first, top, bottom, kind, 3);
        else
            stencil_walk(args, first, top, bottom, kind, 4);
    }
}

/* A kernel for each kind, so that the light ones do not reserve the registers of the heavy. */
#define STENCIL_FUNCTION(name, kind) \
    KERNEL_FN void name(const Stencil *args, char *unused, int x, int y) { \
        stencil_cell(args, x, y, kind); \
    }

STENCIL_FUNCTION(stencil_binomial3, STENCIL_BINOMIAL3)
STENCIL_FUNCTION(stencil_binomial5, STENCIL_BINOMIAL5)
STENCIL_FUNCTION(stencil_box3, STENCIL_BOX3)
STENCIL_FUNCTION(stencil_box5, STENCIL_BOX5)
STENCIL_FUNCTION(stencil_erode, STENCIL_ERODE)
STENCIL_FUNCTION(stencil_dilate, STENCIL_DILATE)
STENCIL_FUNCTION(stencil_sobel_x, STENCIL_SOBEL_X)
STENCIL_FUNCTION(stencil_sobel_y, STENCIL_SOBEL_Y)
STENCIL_FUNCTION(stencil_sobel_magnitude, STENCIL_SOBEL_MAGNITUDE)

KERNEL_BLOCK(stencil_binomial3, Stencil, char, 128)
KERNEL_BLOCK(stencil_binomial5, Stencil, char, 128)
KERNEL_BLOCK(stencil_box3, Stencil, char, 128)
KERNEL_BLOCK(stencil_box5, Stencil, char, 128)
KERNEL_BLOCK(stencil_erode, Stencil, char, 128)
KERNEL_BLOCK(stencil_dilate, Stencil, char, 128)
KERNEL_BLOCK(stencil_sobel_x, Stencil, char, 128)
KERNEL_BLOCK(stencil_sobel_y, Stencil, char, 128)
KERNEL_BLOCK(stencil_sobel_magnitude, Stencil, char, 128)
