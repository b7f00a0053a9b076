/* The settings in which `fused` and `camshift` differ. Lengths are in the target's own size unless they say
 * otherwise, and rates are shares of the difference that one frame makes up. */
#pragma once

#include "gpu/kernels/track/colour.h"
#include "models/track/trail.h"

typedef struct {
    bool has_filters;

    float context;        /* that a probe shows, both sides together */
    int cell_side;        /* pixels of a probe's patch */
    float colour_box;     /* the part of the target over which its colours are averaged */
    float colour_gain;    /* of that average in a peak's score, beside the filter's response */
    float pull;           /* towards the expected place: see PeakSearch */
    float contrast_floor; /* keeps a target whose colours say little from being lost for that */
    float response_power; /* the filter's exponent in the confidence; the colours have the rest */
    TrailRules rules;

    float close_up_span; /* the target's pixels in a close-up */
    ColourRules colours;
    int shifts;
    float shift_reach, moment_reach;           /* in half-sides */
    float centre_rate, size_rate, aspect_rate; /* of the pose, towards the colours' */
    float colour_rate, norm_rate;
    float least_to_learn; /* confidence */
} Tuning;
