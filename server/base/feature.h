/* How a part of the server plugs in, so that main.c need not know it:
 *
 *     FEATURE(flow, .session = &FLOW_SESSION, .warm_up = {&FLOW_JOB});
 */
#pragma once

#include <stdbool.h>

#include "models/job.h"

struct Request;

typedef struct Feature {
    const char *name; /* listed by /v1/info */
    /* The rest is optional. */
    bool (*available)(void);           /* false keeps it off that list */
    const struct SessionKind *session; /* the kind of session that it adds */
    const JobKind *warm_up[4];         /* warmed on each CUDA stream before the server is ready */
    Status (*start)(Problem *problem); /* after the queue and the stores have started */
    void (*tick)(void);                /* once a second, on a thread that all features share */
    void (*shed)(GpuDevice *device);   /* the device ran out of memory: free what can be loaded again */
    void (*stop)(void);                /* after the last request */
    void (*reword_problem)(struct Request *request); /* may replace the reply to a refusal */
    struct Feature *next;
} Feature;

void feature_register(Feature *feature);

/* In order of name, linked through `next`. */
const Feature *feature_list(void);

#define FEATURE(label, ...) \
    static Feature feature_##label = {.name = #label, __VA_ARGS__}; \
    __attribute__((constructor)) static void register_feature_##label(void) { \
        feature_register(&feature_##label); \
    } \
    _Static_assert(true, "a semicolon follows")
