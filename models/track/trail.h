/* A target's path and those of its look-alikes, and the choice among the places where it might be. */
#pragma once

#include "models/track/pose.h"

enum { MOST_RIVALS = 4, MOST_COUNTED = 1 << 30 /* frames */ };

/* Something that looks like the target and was seen at the same time as it, so is not it. */
typedef struct {
    Point place, velocity;
    float confidence;
    int32_t age;    /* times seen */
    int32_t unseen; /* frames */
    int32_t misses; /* times in a row that it was looked for and not found */
} Rival;

/* Sessions store it as it is. */
typedef struct {
    Pose pose;
    Point velocity; /* pixels a frame */
    int32_t age;    /* frames in which it was seen */
    int32_t unseen; /* frames since then */
    int32_t rival_count;
    Rival rivals[MOST_RIVALS];
} Trail;

typedef struct {
    Point place;
    float confidence; /* near 1 for the target as it usually looks */
    float score;      /* ranks those that are `near` */
    bool near;        /* found by the probe at the target's own place */
    bool taken;       /* trail_choose's own */
    int probe, peak;  /* the caller's */
} Candidate;

typedef struct {
    float least_confidence; /* below it the target is lost */
    float coasting;         /* the share of its velocity by which a target is expected to move on */
} TrailRules;

/* Moves the look-alikes on to a frame `elapsed` later, and returns where to look for the target. */
Point trail_advance(Trail *trail, const TrailRules *rules, int elapsed);

/* Returns the candidate that is the target, or NULL, and takes note of the others. `surveyed` says that every
 * look-alike was looked for. */
const Candidate *trail_choose(Trail *trail, const TrailRules *rules, Point expected, Candidate *candidates,
                              int count, bool surveyed);

/* Whether a close look-alike overlaps that place, so that the two cannot be told apart. */
bool trail_is_crowded(const Trail *trail, Point place);

/* Moves the target to where it was seen. */
void trail_extend(Trail *trail, Point place, int elapsed);

/* Whether a stored trail is safe to use. */
bool trail_is_sound(const Trail *trail);
