/* What a point-wise operator does to one sample or pixel. A run of such operators is a list of instructions.
 */
#pragma once

#include "gpu/kernels/ops/run.h"

/* Each list calls X(code) for its codes. The bytewise ones have an exact form on packed bytes. */
// clang-format off
#define BYTEWISE_CODES(X) \
    X(POINT_ADD) X(POINT_SUBTRACT) X(POINT_DIFFERENCE) X(POINT_MIN) X(POINT_MAX) \
    X(POINT_AND) X(POINT_OR) X(POINT_XOR) X(POINT_NOT) \
    X(POINT_EQ) X(POINT_NE) X(POINT_GT) X(POINT_GE) X(POINT_LT) X(POINT_LE) \
    X(POINT_BINARY) X(POINT_BINARY_INVERSE) X(POINT_TRUNCATE) X(POINT_TO_ZERO) X(POINT_TO_ZERO_INVERSE)
#define SCALING_CODES(X) X(POINT_MULTIPLY) X(POINT_DIVIDE) X(POINT_CONVERT)
#define CURVE_CODES(X) X(POINT_SQUARE) X(POINT_ROOT) X(POINT_POWER) X(POINT_LOG) X(POINT_EXP)

#define POINT_ENUMERATOR(code) code,
typedef enum {
    BYTEWISE_CODES(POINT_ENUMERATOR)
    SCALING_CODES(POINT_ENUMERATOR)
    CURVE_CODES(POINT_ENUMERATOR)
    POINT_GREY,
    POINT_HSV,
    POINT_XYY,
    POINT_TABLE
} PointCode;
// clang-format on

typedef struct {
    PointCode code;
    Depth from, to;
    int channels;     /* before it runs */
    bool with_second; /* the operand is the second image's sample instead of `operand` */
    float operand;
    float scale; /* for a threshold, the value that marks a sample */
    const uint8_t *table;
} Instruction;

/* The maths libraries of the back ends differ in the last place, and the CPU's does not vectorise, so these
 * two are series. Both are good to 2 parts in 10^7. */
KERNEL_FN float series_log(float value) {
    const bool tiny = value < 0x1p-126F;
    const uint32_t bits = bits_of_float(value * (tiny ? 0x1p24F : 1));
    const int exponent = (int)(bits - bits_of_float(0.70710678F)) >> 23;
    const float mantissa = float_of_bits(bits - ((uint32_t)exponent << 23));
    const float t = (mantissa - 1) / (mantissa + 1), t2 = t * t;
    const float twice_atanh = t * (2 + t2 * (2.0F / 3 + t2 * (2.0F / 5 + t2 * (2.0F / 7 + t2 * (2.0F / 9)))));
    const float usual = ((float)exponent - (tiny ? 24.0F : 0)) * 0.69314718F + twice_atanh;
    const float unusual = value == 0 ? -INFINITY : value > 0 ? value : NAN;
    return ((value > 0) & (value < INFINITY)) ? usual : unusual;
}

KERNEL_FN float series_exp(float value) {
    const float x = clamp_f(value, -105, 90), twos = rintf(x * 1.44269504F);
    const float r = (x - twos * 0.693359375F) + twos * 2.12194440e-4F;
    const float tail = 1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720 + r * (1.0F / 5040)));
    const float near_one = 1 + r * (1 + r * (0.5F + r * (1.0F / 6 + r * tail)));
    /* Two factors, so that results may overflow and underflow as they should. */
    const int half = (int)twos >> 1, rest = (int)twos - half;
    const float result =
        near_one * float_of_bits((uint32_t)(half + 127) << 23) * float_of_bits((uint32_t)(rest + 127) << 23);
    return value <= INFINITY ? result : value;
}

KERNEL_FN float series_power(float base, float exponent) {
    const float size = series_exp(exponent * series_log(fabsf(base)));
    const float sign = rintf(exponent) != exponent ? NAN : rintf(exponent / 2) * 2 != exponent ? -1.0F : 1.0F;
    return exponent == 0 ? 1 : size * (base < 0 ? sign : 1);
}

/* Floats are combined as bit patterns, as in OpenCV. */
KERNEL_FN float point_bitwise(PointCode code, float a, float b, Depth depth) {
    const float shift = depth == DEPTH_F32 ? -0.0F : WHOLE_SHIFT;
    const uint32_t all = depth == DEPTH_F32 ? UINT32_MAX : depth == DEPTH_U16 ? UINT16_MAX : UINT8_MAX;
    const uint32_t x = bits_of_float(depth == DEPTH_F32 ? a : a + shift) & all;
    const uint32_t y = code == POINT_NOT ? all : bits_of_float(depth == DEPTH_F32 ? b : b + shift) & all;
    const uint32_t bits = code == POINT_AND ? x & y : code == POINT_OR ? x | y : x ^ y;
    return depth == DEPTH_F32 ? float_of_bits(bits) : float_of_whole(bits);
}

/* A sample `a` with the operand `b`, before rounding. */
KERNEL_FN float point_value(PointCode code, float a, float b, float scale, Depth depth) {
    switch (code) {
    case POINT_ADD:
        return a + b;
    case POINT_SUBTRACT:
        return a - b;
    case POINT_DIFFERENCE:
        return fabsf(a - b);
    case POINT_MIN:
        return min_f(a, b);
    case POINT_MAX:
        return max_f(a, b);
    case POINT_EQ:
        return a == b ? UINT8_MAX : 0;
    case POINT_NE:
        return a != b ? UINT8_MAX : 0;
    case POINT_GT:
        return a > b ? UINT8_MAX : 0;
    case POINT_GE:
        return a >= b ? UINT8_MAX : 0;
    case POINT_LT:
        return a < b ? UINT8_MAX : 0;
    case POINT_LE:
        return a <= b ? UINT8_MAX : 0;
    case POINT_BINARY:
        return a > b ? scale : 0;
    case POINT_BINARY_INVERSE:
        return a > b ? 0 : scale;
    case POINT_TRUNCATE:
        return a > b ? b : a;
    case POINT_TO_ZERO:
        return a > b ? a : 0;
    case POINT_TO_ZERO_INVERSE:
        return a > b ? 0 : a;
    case POINT_MULTIPLY:
        return scale * a * b;
    case POINT_DIVIDE:
        return ((b == 0) & (depth != DEPTH_F32)) ? 0 : scale * a / b;
    case POINT_CONVERT:
        return scale * a + b;
    case POINT_SQUARE:
        return a * a;
    case POINT_ROOT:
        return sqrtf(a);
    case POINT_POWER:
        return series_power(a, b);
    case POINT_LOG:
        return series_log(a);
    case POINT_EXP:
        return series_exp(a);
    default:
        return point_bitwise(code, a, b, depth);
    }
}

/* point_value, saturated, for a bytewise code. No sum or difference carries into the next byte. */
KERNEL_FN Pack pack_value(PointCode code, Pack a, Pack b, Pack mark) {
    switch (code) {
    case POINT_ADD:
        return a + pack_min(b, (Pack)~a);
    case POINT_SUBTRACT:
        return pack_max(a, b) - b;
    case POINT_DIFFERENCE:
        return pack_max(a, b) - pack_min(a, b);
    case POINT_MAX:
        return pack_max(a, b);
    case POINT_AND:
        return a & b;
    case POINT_OR:
        return a | b;
    case POINT_XOR:
        return a ^ b;
    case POINT_NOT:
        return ~a;
    case POINT_EQ:
        return ~pack_above(a ^ b, 0);
    case POINT_NE:
        return pack_above(a ^ b, 0);
    case POINT_GT:
        return pack_above(a, b);
    case POINT_GE:
        return ~pack_above(b, a);
    case POINT_LT:
        return pack_above(b, a);
    case POINT_LE:
        return ~pack_above(a, b);
    case POINT_BINARY:
        return pack_above(a, b) & mark;
    case POINT_BINARY_INVERSE:
        return ~pack_above(a, b) & mark;
    case POINT_TO_ZERO:
        return pack_above(a, b) & a;
    case POINT_TO_ZERO_INVERSE:
        return ~pack_above(a, b) & a;
    default:
        return pack_min(a, b);
    }
}

typedef struct {
    float first, second, third;
} Triple;

typedef struct {
    float turn, white;
    float least_hue; /* one that would round up to a whole turn stays just below zero, and so becomes zero */
} HsvUnits;

KERNEL_FN HsvUnits hsv_units(Depth depth) {
    const HsvUnits units = {depth == DEPTH_U8    ? 180.0F
                            : depth == DEPTH_U16 ? 36000.0F
                                                 : 360.0F,
                            depth_top(depth), depth == DEPTH_F32 ? 0 : -0.5F};
    return units;
}

KERNEL_FN Triple hsv_of_rgb(float red, float green, float blue, HsvUnits units) {
    const float value = max_f(max_f(red, green), blue), range = value - min_f(min_f(red, green), blue);
    const float not_red = value == green ? blue - red + 2 * range : red - green + 4 * range;
    const float sixths = value == red ? green - blue : not_red;
    const float hue = sixths * (units.turn / 6) / max_f(range, 1e-30F);
    const Triple hsv = {hue + (hue < units.least_hue ? units.turn : 0),
                        range * units.white / max_f(fabsf(value), 1e-30F), value};
    return hsv;
}

/* Through CIE XYZ with the primaries of Rec. 709 and a D65 white, with no gamma, as OpenCV's RGB2XYZ. */
KERNEL_FN Triple xyy_of_rgb(float red, float green, float blue, float white) {
    const float x = 0.412453F * red + 0.357580F * green + 0.180423F * blue;
    const float y = 0.212671F * red + 0.715160F * green + 0.072169F * blue;
    const float z = 0.019334F * red + 0.119193F * green + 0.950227F * blue;
    const float sum = x + y + z, share = sum != 0 ? 1 / sum : 0;
    const Triple xyy = {x * share, y * share, y * (1 / white)};
    return xyy;
}
