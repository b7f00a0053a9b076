#include "server/base/lifecycle.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "server/base/log.h"

static sem_t stop_requests;
static atomic_bool stopping, failed;

static void request_stop(int unused) {
    stopping = true;
    sem_post(&stop_requests);
}

/* A handler rather than a signal mask, because libraries start threads of their own before main. */
void lifecycle_begin(void) {
    sem_init(&stop_requests, 0, 0);
    const struct sigaction stop = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &stop, NULL);
    sigaction(SIGINT, &stop, NULL);
    signal(SIGPIPE, SIG_IGN);
}

bool lifecycle_wait(int seconds) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += seconds;
    while (sem_clockwait(&stop_requests, CLOCK_MONOTONIC, &deadline) != 0)
        if (errno != EINTR)
            return true;
    return false;
}

void lifecycle_fail(const Problem *problem) {
    if (atomic_exchange(&failed, true))
        return;
    log_message(LOG_ERROR, problem->code, "%s", problem->detail);
    request_stop(0);
}

bool lifecycle_stopping(void) {
    return stopping;
}

bool lifecycle_failed(void) {
    return failed;
}
