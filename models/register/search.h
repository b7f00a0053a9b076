/* Proposes rough transforms by correlating thumbnails under many rotations, scales and tilts. */
#pragma once

#include "models/register/register.h"

enum { MOST_CANDIDATES = 12 };

/* The tiers in order of cost. */
typedef enum {
    TIER_NEAR,
    TIER_TURNS,
    TIER_FINE,
    TIER_FINE_TURNS,
    TIER_ZOOMS,
    TIER_TILTS,
    TIER_COUNT
} SearchTier;

typedef struct {
    const ImagePair *pair;
    Matrix candidates[MOST_CANDIDATES]; /* best first */
    int count;
    RunnerUp runners_up[MOST_CANDIDATES];
} Proposal;

bool search_has_tier(SearchReach reach, SearchTier tier);

/* Fills in each proposal's candidates, and waits. */
Status search_propose(GpuStream *stream, SearchTier which, Proposal *proposals, int count);

/* Makes the FFT plans of the common tiers. */
void search_warm_up(GpuStream *stream);
