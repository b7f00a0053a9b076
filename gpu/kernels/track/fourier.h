/* Fourier transforms of MAP_SIDE points, eight at a time. A library's would want each channel in a plane of
 * its own, could not skip the zeros around a filter, and would round differently on each back end. */
#pragma once

#include "gpu/kernels/team.h"
#include "gpu/kernels/track/view.h"

typedef struct {
    Lanes re, im;
} ComplexLanes;

/* Lines of complex numbers: point p of team (x, y) is at x team_step + y line_step + p point_step. */
typedef struct {
    float *re, *im;
    int team_step, line_step, point_step;
    int points; /* the rest are zeros in a source, and unwanted in a target */
} Lines;

/* A forward transform. Exchanging `re` and `im` on both sides makes it the inverse, unscaled. */
typedef struct {
    Grid grid;
    Lines source, target;
} LineTransform;

KERNEL_FN ComplexLanes complex_of(Lanes re, Lanes im) {
    const ComplexLanes number = {re, im};
    return number;
}

/* The cosine of `turn` sixteenths of a circle, for 0 to 8. */
KERNEL_FN float cosine_of_sixteenths(int turn) {
    const int folded = turn > 4 ? 8 - turn : turn;
    const float size = folded == 0   ? 1
                       : folded == 1 ? 0.92387953F
                       : folded == 2 ? 0.70710678F
                       : folded == 3 ? 0.38268343F
                                     : 0;
    return turn > 4 ? -size : size;
}

KERNEL_FN ComplexLanes turned_back(ComplexLanes z, int sixteenths) {
    if (sixteenths == 0)
        return z;
    if (sixteenths == 4)
        return complex_of(z.im, -z.re);
    const float cosine = cosine_of_sixteenths(sixteenths),
                sine = cosine_of_sixteenths(sixteenths > 4 ? sixteenths - 4 : 4 - sixteenths);
    return complex_of(cosine * z.re + sine * z.im, cosine * z.im - sine * z.re);
}

/* Decimation in frequency, in place: the results are in bit-reversed order. */
KERNEL_FN void transform_16(ComplexLanes *z) {
    UNROLL
    for (int stage = 0; stage < 4; stage++) {
        UNROLL
        for (int pair = 0; pair < 8; pair++) {
            const int half = 8 >> stage, k = pair % half, first = pair / half * 2 * half + k;
            const ComplexLanes a = z[first], b = z[first + half];
            z[first] = complex_of(a.re + b.re, a.im + b.im);
            z[first + half] = turned_back(complex_of(a.re - b.re, a.im - b.im), k << stage);
        }
    }
}

KERNEL_FN ComplexLanes load_point(Lines lines, int start, int point) {
    const int index = start + point * lines.point_step;
    return point < lines.points ? complex_of(lanes_load(lines.re + index), lanes_load(lines.im + index))
                                : complex_of(lanes_of(0), lanes_of(0));
}

KERNEL_FN void store_point(Lines lines, int start, int point, int lane_step, ComplexLanes z) {
    const int index = start + point * lines.point_step;
    if (point < lines.points) {
        lanes_scatter(lines.re + index, lane_step, z.re);
        lanes_scatter(lines.im + index, lane_step, z.im);
    }
}

/* Good and Thomas's 3 x 16, which needs no twiddles between its two stages. It may work in place. */
KERNEL_FN void transform_line(const LineTransform *args, int x, int y, int lane_step) {
    const Lines source = args->source, target = args->target;
    const int from = x * source.team_step + y * source.line_step,
              to = x * target.team_step + y * target.line_step;
    ComplexLanes z[3][16];
    UNROLL
    for (int n = 0; n < 16; n++) {
        const ComplexLanes a = load_point(source, from, 3 * n),
                           b = load_point(source, from, (3 * n + 16) % MAP_SIDE),
                           c = load_point(source, from, (3 * n + 32) % MAP_SIDE);
        const ComplexLanes sum = complex_of(b.re + c.re, b.im + c.im),
                           middle = complex_of(a.re - 0.5F * sum.re, a.im - 0.5F * sum.im);
        const ComplexLanes turn = complex_of(0.8660254F * (b.im - c.im), 0.8660254F * (c.re - b.re));
        z[0][n] = complex_of(a.re + sum.re, a.im + sum.im);
        z[1][n] = complex_of(middle.re + turn.re, middle.im + turn.im);
        z[2][n] = complex_of(middle.re - turn.re, middle.im - turn.im);
    }
    UNROLL
    for (int third = 0; third < 3; third++) {
        transform_16(z[third]);
        UNROLL
        for (int n = 0; n < 16; n++) {
            const int k = (n & 1) << 3 | (n & 2) << 1 | (n & 4) >> 1 | (n & 8) >> 3;
            store_point(target, to, (16 * third + 33 * k) % MAP_SIDE, lane_step, z[third][n]);
        }
    }
}

KERNEL_FN void fourier_lines(const LineTransform *args, int x, int y) {
    transform_line(args, x, y, 1);
}
KERNEL_TEAM(fourier_lines, LineTransform)

/* For a plane, whose lanes are neighbouring columns: each column's transform becomes a row. */
KERNEL_FN void fourier_transposing(const LineTransform *args, int x, int y) {
    transform_line(args, x, y, MAP_SIDE);
}
KERNEL_TEAM(fourier_transposing, LineTransform)
