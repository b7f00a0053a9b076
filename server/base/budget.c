#include "server/base/budget.h"

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "server/base/limits.h"

/* Whoever holds the memory may be a slow upload, or be waiting for the same session. */
enum { PATIENCE_SECONDS = 10 };

/* Requests with frames of a usual size do not queue behind large ones. */
enum { SMALL_SHARE_DIVISOR = 256 };

typedef struct {
    const Share *share;
    size_t wanted;
} Waiter;

static size_t budget;
static atomic_size_t in_use;
static _Atomic uint64_t arrivals;

static GMutex lock;
static GCond changed;
static GQueue waiters; /* the oldest first */
static atomic_int waiter_count;

void budget_set(size_t bytes) {
    budget = bytes;
}

size_t budget_in_use(void) {
    return in_use;
}

static bool try_to_take(size_t bytes) {
    size_t used = in_use;
    while (used + bytes <= budget)
        if (atomic_compare_exchange_weak(&in_use, &used, used + bytes))
            return true;
    return false;
}

static int by_arrival(const void *a, const void *b, void *unused) {
    return ((const Waiter *)a)->share->arrival < ((const Waiter *)b)->share->arrival ? -1 : 1;
}

/* Call with the lock held. */
static bool must_give_way(const Waiter *waiter) {
    size_t needed = ((const Waiter *)waiters.head->data)->wanted;
    for (const GList *link = waiters.head; link; link = link->next)
        needed += ((const Waiter *)link->data)->share->bytes;
    return needed > budget && waiter == waiters.tail->data;
}

static bool wait_to_take(const Share *share, size_t bytes) {
    const int64_t deadline = g_get_monotonic_time() + (int64_t)PATIENCE_SECONDS * G_USEC_PER_SEC;
    Waiter waiter = {share, bytes};
    g_mutex_lock(&lock);
    g_queue_insert_sorted(&waiters, &waiter, by_arrival, NULL);
    waiter_count++;
    g_cond_broadcast(&changed);
    bool taken;
    while (!(taken = waiters.head->data == &waiter && try_to_take(bytes)) && !must_give_way(&waiter) &&
           g_cond_wait_until(&changed, &lock, deadline))
        continue;
    g_queue_remove(&waiters, &waiter);
    waiter_count--;
    g_cond_broadcast(&changed);
    g_mutex_unlock(&lock);
    return taken;
}

Status budget_take(Share *share, size_t bytes, Problem *problem) {
    if (bytes > budget - share->bytes)
        return FAIL(problem, STATUS_TOO_LARGE, "request_too_large",
                    "This request needs more than the server's %zu MB for requests (--max-queued-mb).",
                    budget / MEGABYTE);
    const bool newcomer = share->arrival == 0;
    if (newcomer)
        share->arrival = ++arrivals;
    const bool may_pass = waiter_count == 0 || share->bytes + bytes <= budget / SMALL_SHARE_DIVISOR;
    if (!(may_pass && try_to_take(bytes)) && (newcomer || !wait_to_take(share, bytes)))
        return FAIL(
            problem, STATUS_BUSY, "queue_full",
            "Requests in progress hold the server's %zu MB for them (--max-queued-mb). Retry shortly.",
            budget / MEGABYTE);
    share->bytes += bytes;
    return STATUS_OK;
}

void budget_return(Share *share, size_t bytes) {
    share->bytes -= bytes;
    in_use -= bytes;
    if (waiter_count == 0)
        return;
    g_mutex_lock(&lock);
    g_cond_broadcast(&changed);
    g_mutex_unlock(&lock);
}
