#include "models/ops/costs.h"

#include <glib.h>
#include <pthread.h>

enum {
    WAYS = 8,        /* the slots that one key may have */
    FEWEST_RUNS = 4, /* before a timing is used */
    REMEMBERED_RUNS = 16,
    WINNER_PERIOD = 64, /* of a stage's uses, between new timings where it runs anyway */
    LOSER_PERIOD = 512, /* and on the other back end */
    HOPELESS = 8        /* times slower: not worth a request's time to measure */
};
static const double SETTLED_ERROR = 0.03; /* the standard error of a mean, as a share of it */

typedef struct {
    uint64_t key;
    uint64_t last_use;
    unsigned uses;
    CostRow row;
} Slot;

static struct {
    pthread_mutex_t lock;
    uint64_t clock;
    Slot slots[MOST_COST_ROWS];
} table = {PTHREAD_MUTEX_INITIALIZER};

/* Four classes to each doubling. */
static uint64_t size_class(double size) {
    return bits_of_float((float)size * 1.125F) >> 21;
}

static uint64_t mix(uint64_t key, uint64_t value) {
    key = (key ^ value) * 0x9e3779b97f4a7c15U;
    return key ^ key >> 32;
}

/* The key's slot, or else the least recently used one that it may have, emptied. */
static Slot *claim(uint64_t key, Image source) {
    Slot *set = &table.slots[key % (MOST_COST_ROWS / WAYS) * WAYS], *slot = set;
    for (int way = 1; way < WAYS && slot->key != key; way++)
        slot = set[way].key == key || set[way].last_use < slot->last_use ? &set[way] : slot;
    if (slot->key != key)
        *slot = (Slot){key, .row.source = source};
    slot->last_use = ++table.clock;
    return slot;
}

static Slot *transfer_slot(const char *name, Image image, int images) {
    const double bytes = (double)image_bytes(image) * images;
    Slot *slot = claim(mix(mix((uintptr_t)name, (uint64_t)images << 60), size_class(bytes)), image);
    if (!slot->row.name[0])
        g_strlcpy(slot->row.name, name, sizeof slot->row.name);
    return slot;
}

/* Arguments count as far as they change the estimated work, or the size of the result. */
static Slot *pass_slot(const Step *first, const Step *end) {
    const Image source = first->source;
    uint64_t key = mix(size_class((double)image_pixels(source)),
                       (uint64_t)source.channels << 40 | (uint64_t)source.depth << 32);
    for (const Step *step = first; step < end; step++)
        key = mix(mix(key, (uintptr_t)step->op + step->with_second),
                  size_class(step->seconds / (double)image_pixels(source)) << 32 |
                      size_class((double)image_bytes(step->target) / (double)image_pixels(source)));
    Slot *slot = claim(key, source);
    for (const Step *step = slot->row.name[0] ? end : first; step < end; step++) {
        g_strlcat(slot->row.name, step->op->name, sizeof slot->row.name);
        g_strlcat(slot->row.name, step + 1 < end ? "," : "", sizeof slot->row.name);
    }
    return slot;
}

/* In the order of a job's laps. Call with the lock held. */
static int find_stages(const Chain *chain, Slot **slots) {
    static const char upload[] = "(upload)", wait[] = "(wait)", download[] = "(download)";
    int count = 0;
    slots[count++] = transfer_slot(upload, chain->steps[0].source, 1 + chain->with_second);
    slots[count++] = transfer_slot(wait, (Image){NULL, 1, 1, 1, DEPTH_U8}, 1);
    for (int first = 0, end; first < chain->count; first = end) {
        end = chain_pass_end(chain, first);
        slots[count++] = pass_slot(&chain->steps[first], &chain->steps[end]);
    }
    slots[count++] = transfer_slot(download, chain->target, 1);
    return count;
}

/* Each timed pass paid for a wait, of which an ordinary run has only one. Negative if a timing is missing. */
static double predict(Slot *const *slots, int count, DeviceKind device) {
    const double wait = slots[LAP_WAIT]->row.timings[device].mean;
    double seconds = 0;
    for (int i = 0; i < count; i++) {
        const Timing *timing = &slots[i]->row.timings[device];
        if (timing->count < FEWEST_RUNS)
            return -1;
        seconds += i < LAP_FIRST_PASS || i == count - 1 ? timing->mean : fmax(timing->mean - wait, 0);
    }
    return seconds;
}

Choice costs_choose(const Chain *chain, int cores) {
    Slot *slots[MOST_LAPS];
    pthread_mutex_lock(&table.lock);
    const int count = find_stages(chain, slots);
    const double cuda = predict(slots, count, DEVICE_CUDA), cpu = predict(slots, count, DEVICE_CPU);
    const unsigned uses = ++slots[LAP_FIRST_PASS]->uses;
    pthread_mutex_unlock(&table.lock);
    if (cuda < 0)
        return (Choice){DEVICE_CUDA, true};
    if (cpu < 0 && chain->seconds / cores < HOPELESS * cuda)
        return (Choice){DEVICE_CPU, true};
    const bool cpu_wins = cpu >= 0 && cpu < cuda;
    const bool retry_loser = uses % LOSER_PERIOD == 0 && fmax(cpu, cuda) < HOPELESS * fmin(cpu, cuda);
    return (Choice){cpu_wins != retry_loser ? DEVICE_CPU : DEVICE_CUDA, uses % WINNER_PERIOD == 0};
}

/* A run can be slow by accident (cold memory, a busy machine) but not fast. So a slow one counts for no more
 * than twice the mean, and a much faster one replaces what came before. */
static void timing_add(Timing *timing, double seconds) {
    if (timing->count == 0 || seconds < timing->mean / 2) {
        *timing = (Timing){timing->count + 1, seconds, 0};
        return;
    }
    timing->count += timing->count < INT32_MAX;
    const double weight = 1.0 / MIN(timing->count - 1, REMEMBERED_RUNS);
    const double change = fmin(seconds, 2 * timing->mean + 1e-6) - timing->mean;
    timing->mean += weight * change;
    timing->variance = (1 - weight) * (timing->variance + weight * change * change);
}

void costs_learn(const Chain *chain, DeviceKind device, const ChainLaps *laps) {
    Slot *slots[MOST_LAPS];
    pthread_mutex_lock(&table.lock);
    const int count = find_stages(chain, slots);
    for (int i = 0; i < count; i++)
        timing_add(&slots[i]->row.timings[device], laps->seconds[i]);
    pthread_mutex_unlock(&table.lock);
}

bool costs_settled(const Chain *chain, DeviceKind device) {
    Slot *slots[MOST_LAPS];
    pthread_mutex_lock(&table.lock);
    const int count = find_stages(chain, slots);
    const double seconds = predict(slots, count, device);
    double variance = 0;
    for (int i = 0; i < count; i++)
        variance += slots[i]->row.timings[device].variance / MAX(slots[i]->row.timings[device].count, 1);
    pthread_mutex_unlock(&table.lock);
    return sqrt(variance) <= SETTLED_ERROR * seconds;
}

int costs_list(CostRow rows[MOST_COST_ROWS]) {
    int count = 0;
    pthread_mutex_lock(&table.lock);
    for (const Slot *slot = table.slots; slot < table.slots + MOST_COST_ROWS; slot++)
        if (slot->row.timings[DEVICE_CPU].count > 0 || slot->row.timings[DEVICE_CUDA].count > 0)
            rows[count++] = slot->row;
    pthread_mutex_unlock(&table.lock);
    return count;
}
