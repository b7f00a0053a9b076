/* libFuzzer's entry points, and a server without its sockets or Redis. */
#pragma once

#include "server/base/config.h"
#include "server/base/json.h"
#include "server/queue/queue.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void harness_start(void) {
    Problem problem;
    json_init();
    const bool started = config_parse(1, (char *[]){"fuzz", NULL}, &problem) == STATUS_OK &&
                         queue_start("cpu", &problem) == STATUS_OK;
    g_assert(started);
}

#define START_HARNESS \
    int LLVMFuzzerInitialize(int *argc, char ***argv) { /* NOLINT(readability-non-const-parameter) */ \
        harness_start(); \
        return 0; \
    }
