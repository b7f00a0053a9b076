/* A chain of operators: text such as "gray,erode:3,sobel" is parsed, planned for an image, and run. */
#pragma once

#include "models/job.h"
#include "models/ops/operator.h"

enum {
    MOST_CHAIN_BYTES = 2048,
    MOST_CHAIN_SECONDS = 10,
    MOST_CHAIN_MEGABYTES = 2048,
    MOST_CHAIN_SIDE = 32768
};

typedef struct {
    int count;
    bool with_second;
    /* From planning: */
    Image target;
    bool has_alpha;
    Matrix to_source; /* from a pixel of the target to its place in the source */
    double seconds;
    Step steps[MOST_CHAIN_STEPS];
} Chain;

typedef struct {
    Image source, second; /* only their sizes and formats matter */
    bool has_alpha;
    size_t most_pixels; /* of any step's result */
} ChainInput;

/* Empty text is an empty chain, which copies. */
Status chain_parse(const char *text, Chain *chain, Problem *problem);

/* Works out every step's result, and refuses what does not fit its input or the limits. */
Status chain_plan(Chain *chain, ChainInput input, Problem *problem);

/* The index after the last step that shares one pass over memory with step `first`. */
int chain_pass_end(const Chain *chain, int first);

/* Runs a planned chain. All three are in device memory; the target is written once and never read. */
void chain_run(GpuStream *stream, const Chain *chain, const void *source, const void *second, void *target);

static inline Yields chain_yields(const Chain *chain) {
    return chain->count > 0 ? chain->steps[chain->count - 1].op->yields : YIELDS_IMAGE;
}

/* A timed job waits after each stage: the upload, a launch that does nothing, each pass, and the download. */
enum { LAP_UPLOAD, LAP_WAIT, LAP_FIRST_PASS, MOST_LAPS = LAP_FIRST_PASS + MOST_CHAIN_STEPS + 1 };

typedef struct {
    int count;
    double start; /* of the current one */
    double seconds[MOST_LAPS];
} ChainLaps;

/* Its images are the source, and the second image if the chain has one. */
typedef struct {
    Job job;
    const Chain *chain;
    void *result;    /* host memory for the chain's target */
    ChainLaps *laps; /* NULL unless it is timed */
} ChainJob;

ChainJob chain_job(const Chain *chain, void *result, ChainLaps *laps);
