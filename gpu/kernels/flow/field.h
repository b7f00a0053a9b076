/* The planes that the flow kernels pass to each other. */
#pragma once

#include "gpu/kernels/image/pixel.h"

/* Luma in 8.8 fixed point in the high half, and two bytes of chroma in the low half: one load gives a precise
 * brightness to match, and a colour to find the edges of objects by. */
typedef uint32_t Colour;

enum { LUMA_SHIFT = 16, LUMA_ONE = 256, NEUTRAL_CHROMA = 128 };

/* The texture's border: wide enough that the largest patch can lie wholly outside the frame. */
enum { LARGEST_PATCH = 16, TEXTURE_BORDER = LARGEST_PATCH + 2 };

/* One size of a frame. `texture` points at pixel (0, 0) of a plane that has a border on every side. */
typedef struct {
    int width, height;
    Colour *colour;
    float *texture;
} Level;

typedef struct {
    float u, v;
} Motion;

/* A plane for each component, which is what the CPU vectorises. */
typedef struct {
    int width, height;
    float *u, *v;
} MotionField;

KERNEL_FN int texture_pitch(Level level) {
    return level.width + 2 * TEXTURE_BORDER;
}

KERNEL_FN float luma_of(Colour colour) {
    return (float)(int)(colour >> LUMA_SHIFT) * (1.0F / LUMA_ONE);
}

/* The sum of the absolute differences in whole luma and in chroma. */
KERNEL_FN float colour_distance(Colour a, Colour b) {
#ifdef __CUDACC__
    return (float)(int)__vsadu4(a & 0xff00ffffU, b & 0xff00ffffU);
#else
    return (float)(__builtin_abs((int)(a >> 24) - (int)(b >> 24)) +
                   __builtin_abs((int)(a >> 8 & 0xff) - (int)(b >> 8 & 0xff)) +
                   __builtin_abs((int)(a & 0xff) - (int)(b & 0xff)));
#endif
}

/* Falls like exp(-distance / scale), from 1 to exactly 0, in arithmetic that both back ends round alike. */
KERNEL_FN float falloff(float distance, float scale) {
    const float root = max_f(1 - distance * (0.25F / scale), 0), square = root * root;
    return square * square;
}

/* The index of pixel (x, y), or near an edge that of the nearest pixel in the plane. */
KERNEL_FN int index_near(int width, int height, int x, int y, bool edge) {
    return edge ? clamp_i(y, 0, height - 1) * width + clamp_i(x, 0, width - 1) : y * width + x;
}

KERNEL_FN bool lies_within(int width, int height, float x, float y) {
    return (x >= -0.5F) & (x <= (float)width - 0.5F) & (y >= -0.5F) & (y <= (float)height - 0.5F);
}

KERNEL_FN Motion field_at(MotionField field, int index) {
    const Motion motion = {field.u[index], field.v[index]};
    return motion;
}

KERNEL_FN void field_store(MotionField field, int index, Motion motion) {
    field.u[index] = motion.u;
    field.v[index] = motion.v;
}

KERNEL_FN float motion_distance(Motion a, Motion b) {
    return fabsf(a.u - b.u) + fabsf(a.v - b.v);
}

KERNEL_FN float squared_length(float x, float y) {
    return x * x + y * y;
}

/* A weighted mean of motions, in the making. */
typedef struct {
    float u, v, weight;
} Blend;

KERNEL_FN void blend_add(Blend *blend, Motion motion, float weight) {
    blend->u += weight * motion.u;
    blend->v += weight * motion.v;
    blend->weight += weight;
}

KERNEL_FN Motion blend_mean(Blend blend, float gain) {
    const float scale = gain / blend.weight;
    const Motion mean = {scale * blend.u, scale * blend.v};
    return mean;
}

/* Following a pixel's motion into the other frame, and the motion there back again. */
typedef struct {
    int landing; /* the nearest pixel of the other frame */
    bool stays_in_view;
    float squared_miss;   /* how far from its start the trip ends */
    float squared_travel; /* summed over both legs */
} RoundTrip;

KERNEL_FN RoundTrip round_trip(MotionField forward, MotionField backward, int x, int y) {
    const int width = forward.width, height = forward.height;
    const Motion there = field_at(forward, y * width + x);
    const float to_x = (float)x + there.u, to_y = (float)y + there.v;
    const int landing = (int)clamp_f(to_y + 0.5F, 0, (float)(height - 1)) * width +
                        (int)clamp_f(to_x + 0.5F, 0, (float)(width - 1));
    const Motion back = field_at(backward, landing);
    const RoundTrip trip = {landing, lies_within(width, height, to_x, to_y),
                            squared_length(there.u + back.u, there.v + back.v),
                            squared_length(there.u, there.v) + squared_length(back.u, back.v)};
    return trip;
}
