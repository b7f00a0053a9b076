#include "gpu/cpu/threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "gpu/clock.h"
#include "gpu/kernel.h"

static const double WORTH_SHARING = 30e-6; /* less work than this is over before a helper arrives */
static const double SHARE_SECONDS = 15e-6; /* taken at a time */
static const double LINGER = 100e-6;       /* a helper waits awake this long for a job's next kernel */
enum { SAMPLE_FRACTION = 32 };

typedef struct Loop {
    struct Loop *next;
    PartsFunction *function;
    const void *context;
    int parts, share;
    atomic_int next_part;
    atomic_int helpers;
} Loop;

static struct {
    pthread_once_t started;
    pthread_mutex_t lock;
    pthread_cond_t posted;
    Loop *loops;
    atomic_int open_loops;
    atomic_int occupied; /* cores taken by callers and by helpers that are awake */
    int cores;
} pool = {
    .started = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER, .posted = PTHREAD_COND_INITIALIZER};

/* Returns 0 where there is no quota. */
static int quota_cores(void) {
    char line[64] = "", *end;
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file)
        return 0;
    const double quota = strtod(fgets(line, sizeof line, file) ? line : "", &end);
    fclose(file);
    return quota > 0 ? (int)ceil(quota / strtod(end, NULL)) : 0;
}

int cpu_count(void) {
    cpu_set_t allowed;
    const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    const int quota = quota_cores();
    return quota > 0 ? min_i(cores, quota) : cores;
}

void cpu_occupy(int change) {
    pool.occupied += change;
}

static void run_shares(Loop *loop) {
    for (int first; (first = atomic_fetch_add(&loop->next_part, loop->share)) < loop->parts;)
        loop->function(loop->context, first, min_i(first + loop->share, loop->parts));
}

/* Call with the lock held. */
static void close_loop(const Loop *loop) {
    for (Loop **link = &pool.loops; *link; link = &(*link)->next) {
        if (*link == loop) {
            *link = loop->next;
            pool.open_loops--;
            return;
        }
    }
}

/* Call with the lock held. */
static void help_first_loop(void) {
    Loop *loop = pool.loops;
    loop->helpers++;
    pthread_mutex_unlock(&pool.lock);
    run_shares(loop);
    pthread_mutex_lock(&pool.lock);
    close_loop(loop);
    loop->helpers--;
}

/* Call with the lock held. */
static void await_loop(void) {
    pthread_mutex_unlock(&pool.lock);
    const double deadline = clock_seconds() + LINGER;
    while (pool.open_loops == 0 && pool.occupied <= pool.cores && clock_seconds() < deadline)
        sched_yield();
    pthread_mutex_lock(&pool.lock);
    if (!pool.loops) {
        pool.occupied--;
        pthread_cond_wait(&pool.posted, &pool.lock);
        pool.occupied++;
    }
}

static void *run_helper(void *unused) {
    pool.occupied++;
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        if (pool.loops)
            help_first_loop();
        else
            await_loop();
    }
    return NULL;
}

static void start_helpers(void) {
    pool.cores = cpu_count();
    for (int i = 1; i < pool.cores; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, run_helper, NULL) == 0)
            pthread_detach(thread);
    }
}

static void share_loop(Loop *loop, int helpers_wanted) {
    pthread_mutex_lock(&pool.lock);
    loop->next = pool.loops;
    pool.loops = loop;
    pool.open_loops++;
    pthread_mutex_unlock(&pool.lock);
    for (int i = min_i(helpers_wanted, pool.cores - pool.occupied); i > 0; i--)
        pthread_cond_signal(&pool.posted);
    run_shares(loop);
    pthread_mutex_lock(&pool.lock);
    close_loop(loop);
    pthread_mutex_unlock(&pool.lock);
    while (loop->helpers > 0)
        sched_yield();
}

/* Times a sample of the loop to learn whether, and how finely, the rest is worth sharing. */
void cpu_parallel(PartsFunction *function, const void *context, int parts) {
    pthread_once(&pool.started, start_helpers);
    if (parts < 3 || pool.cores == 1) {
        function(context, 0, parts);
        return;
    }
    const int sample = divide_up(parts, SAMPLE_FRACTION * pool.cores);
    const double start = clock_seconds();
    function(context, 0, sample);
    const double part_seconds = (clock_seconds() - start) / sample, rest = part_seconds * (parts - sample);
    if (rest < WORTH_SHARING) {
        function(context, sample, parts);
        return;
    }
    const int share = max_i((int)ceil(SHARE_SECONDS / part_seconds), parts / (8 * pool.cores));
    Loop loop = {
        .function = function, .context = context, .parts = parts, .share = share, .next_part = sample};
    share_loop(&loop, (int)fmin(rest / WORTH_SHARING, pool.cores));
}
