/* The switch between back ends, after GpuCV (Allusse et al.). A table holds the measured time of each stage
 * of a chain (the upload, each pass and the download) by size, format and back end. A chain goes, whole,
 * where the sum is least. Safe to use from any thread. */
#pragma once

#include "models/ops/chain.h"

typedef struct {
    int count;
    double mean, variance; /* of seconds; recent runs weigh more */
} Timing;

typedef struct {
    char name[64]; /* a pass's operators, joined by commas, or "(upload)", "(download)" or "(wait)" */
    Image source;  /* the first that was measured; others within a fifth of its size share the row */
    Timing timings[DEVICE_KINDS];
} CostRow;

typedef struct {
    DeviceKind device;
    bool timed; /* run it stage by stage, and pass the laps to costs_learn */
} Choice;

/* For a planned chain with at least one operator, when both back ends are there. */
Choice costs_choose(const Chain *chain, int cores);

void costs_learn(const Chain *chain, DeviceKind device, const ChainLaps *laps);

/* Whether more runs on that back end would tell little more. */
bool costs_settled(const Chain *chain, DeviceKind device);

enum { MOST_COST_ROWS = 2048 };

/* Copies the rows that are in use, and returns how many they are. */
int costs_list(CostRow rows[MOST_COST_ROWS]);
