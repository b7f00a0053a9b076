/* Starts the parts of the server in order, keeps house once a second, and stops them in reverse. */
#include <malloc.h>
#include <sodium.h>
#include <stdio.h>

#include "server/base/config.h"
#include "server/base/feature.h"
#include "server/base/json.h"
#include "server/base/lifecycle.h"
#include "server/base/log.h"
#include "server/http/connections.h"
#include "server/http/keys.h"
#include "server/http/transport.h"
#include "server/queue/queue.h"
#include "server/store/store.h"

enum { TRIM_SECONDS = 10, EXIT_USAGE = 2, LARGEST_HEAP_BLOCK = 1 << 20 };

/* The first feature that has not started; NULL when all have. */
static const Feature *unstarted;

/* Left to itself, malloc learns to keep blocks of up to 32 MB in the heaps of threads that have ended, and
 * the process grows under load. Large buffers are recycled by the pools instead. */
static void keep_heaps_small(void) {
    mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK);
    mallopt(M_TRIM_THRESHOLD, 2 * LARGEST_HEAP_BLOCK);
}

static Status start(Problem *problem) {
    unstarted = feature_list();
    if (sodium_init() < 0)
        return FAIL(problem, STATUS_FAULT, "no_entropy", "libsodium did not start.");
    if (config.api_key_file)
        TRY(keys_load(config.api_key_file, problem));
    TRY(transport_bind(problem));
    TRY(store_start(problem));
    TRY(queue_start(config.device, problem));
    for (; unstarted; unstarted = unstarted->next)
        if (unstarted->start)
            TRY(unstarted->start(problem));
    return transport_start(problem);
}

static void keep_house(unsigned second) {
    connections_end_overdue();
    store_tick();
    for (const Feature *feature = feature_list(); feature; feature = feature->next)
        if (feature->tick)
            feature->tick();
    if (second % TRIM_SECONDS == 0) {
        queue_trim();
        malloc_trim(0);
    }
}

static void serve(void) {
    cJSON *entry = log_begin(LOG_INFO, "ready");
    json_add_text(entry, "url", transport_url());
    log_finish(entry);
    queue_reserve();
    for (unsigned second = 1; lifecycle_wait(1); second++)
        keep_house(second);
    log_message(LOG_INFO, "stopping", "Finishing the requests in progress.");
    for (int second = 1; second <= config.drain_delay && !lifecycle_failed() && lifecycle_wait(1); second++)
        keep_house((unsigned)second);
}

static void stop(void) {
    transport_stop();
    for (const Feature *feature = feature_list(); feature != unstarted; feature = feature->next)
        if (feature->stop)
            feature->stop();
    queue_stop();
    store_stop();
}

int main(int argc, char **argv) {
    Problem problem;
    json_init();
    if (config_parse(argc, argv, &problem) != STATUS_OK) {
        fprintf(stderr, "sightd: %s\n", problem.detail);
        return EXIT_USAGE;
    }
    if (config.version) {
        puts("sightd " SIGHTD_VERSION);
        return EXIT_SUCCESS;
    }
    keep_heaps_small();
    lifecycle_begin();
    if (start(&problem) == STATUS_OK)
        serve();
    else
        lifecycle_fail(&problem);
    stop();
    return lifecycle_failed() ? EXIT_FAILURE : EXIT_SUCCESS;
}
