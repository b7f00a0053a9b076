#include "server/faces/resident.h"

#include <pthread.h>
#include <stdatomic.h>

#include "gpu/clock.h"
#include "server/base/config.h"
#include "server/base/lifecycle.h"
#include "server/base/log.h"
#include "server/queue/queue.h"

enum {
    SMALL_GALLERY = 300, /* images that train in a fraction of a second */
    BACKGROUND_THREADS = 2,
    PAUSE_OVER_DURATION = 4, /* during a long run of enrolments, training takes a fifth of the time */
    PAUSE_AFTER_FAILURE = 5,
};

typedef struct {
    char *name;
    GpuDevice *device;
    /* Taken in this order, and both before `table_lock`. */
    GMutex training; /* held for a whole training, which no search waits for */
    GMutex updating; /* held to replace the snapshot */
    GMutex sampling; /* held to train the sample, without those two */

    /* Under `table_lock`. */
    Snapshot *snapshot;
    uint64_t checked; /* a stamp from before the snapshot was last found to be current */
    Snapshot *sample; /* the eigenfaces that were last drawn, where the snapshot has none to show */
    double used;
    bool in_background;
    bool refreshing; /* a request is bringing it up to date, and others wait for `refreshed` */
    GCond refreshed;
    int waiting; /* counted because GLib makes a system call even to wake nobody */

    /* Under `updating`: why Redis last failed, and how many callers had arrived before that try. */
    Problem outage;
    uint64_t outage_arrivals;

    double next_training; /* the background's own */
} Resident;

static GMutex table_lock;
static GHashTable *tables[DEVICE_KINDS];
static _Atomic uint64_t arrivals;

/* A snapshot is current for a caller if it was checked at or after the caller's stamp. Only this process
 * writes to an embedded Redis, so there a check holds until the next change. With a shared Redis it holds for
 * those who had arrived when it began, so under load many requests share one round trip. */
static uint64_t stamp_now(void) {
    return config.redis ? arrivals : gallery_changes_sent();
}

static void clear(void *memory) {
    Resident *resident = memory;
    snapshot_release(resident->snapshot);
    snapshot_release(resident->sample);
    g_mutex_clear(&resident->training);
    g_mutex_clear(&resident->updating);
    g_mutex_clear(&resident->sampling);
    g_cond_clear(&resident->refreshed);
    g_free(resident->name);
}

static void release(void *resident) {
    g_atomic_rc_box_release_full(resident, clear);
}

/* The resident lasts until the request ends. */
static Resident *find_or_add(Request *request, const char *name) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&table_lock);
    GHashTable *table = tables[request->device->kind];
    Resident *resident = g_hash_table_lookup(table, name);
    if (!resident) {
        resident = g_atomic_rc_box_new0(Resident);
        resident->name = g_strdup(name);
        resident->device = request->device;
        g_mutex_init(&resident->training);
        g_mutex_init(&resident->updating);
        g_mutex_init(&resident->sampling);
        g_cond_init(&resident->refreshed);
        g_hash_table_insert(table, resident->name, resident);
    }
    resident->used = clock_seconds();
    return pool_defer(&request->pool, release, g_atomic_rc_box_acquire(resident));
}

static bool is_current(const Resident *resident, uint64_t stamp) {
    return resident->snapshot && resident->checked >= stamp;
}

/* The snapshot if it was checked at or after `stamp`, or else NULL. */
static Snapshot *acquire_current(Resident *resident, uint64_t stamp) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&table_lock);
    return is_current(resident, stamp) ? snapshot_acquire(resident->snapshot) : NULL;
}

/* The same, but NULL means that it is the caller's turn to refresh. Those whom one refresh satisfies all go
 * on at once, where a mutex would let them through in single file, behind the next round trip. */
static Snapshot *await_current(Resident *resident, uint64_t stamp) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&table_lock);
    resident->waiting++;
    while (!is_current(resident, stamp) && resident->refreshing)
        g_cond_wait(&resident->refreshed, &table_lock);
    resident->waiting--;
    if (is_current(resident, stamp))
        return snapshot_acquire(resident->snapshot);
    resident->refreshing = true;
    return NULL;
}

static void end_turn(Resident *resident) {
    g_mutex_lock(&table_lock);
    resident->refreshing = false;
    const bool awaited = resident->waiting > 0;
    g_mutex_unlock(&table_lock);
    if (awaited)
        g_cond_broadcast(&resident->refreshed);
}

static void publish(Resident *resident, const Snapshot *snapshot, uint64_t stamp) {
    g_mutex_lock(&table_lock);
    g_autoptr(Snapshot) replaced = resident->snapshot;
    resident->snapshot = snapshot ? snapshot_acquire(snapshot) : NULL;
    resident->checked = stamp;
    g_mutex_unlock(&table_lock);
}

/* Whether the subspace is too poor to answer with until the background has trained again. A small gallery's
 * soon is, and is quickly replaced. */
static bool is_outgrown(const Snapshot *old, const Gallery *now) {
    const Subspace *trained = old->index.subspace;
    if (!trained)
        return false;
    /* Without textures, strangers are told by comparing many subjects. */
    if (!face_index_has_textures(&old->index) && face_index_needs_textures(2 * now->subjects))
        return true;
    if (trained->images > SMALL_GALLERY)
        return false;
    if (now->images > SMALL_GALLERY)
        return now->images > 2 * trained->images;
    return 10 * (old->drift + abs(now->images - old->roster.count)) > trained->images ||
           10 * abs(now->subjects - old->gallery.subjects + old->roster.subjects - trained->subjects) >
               trained->subjects;
}

static Status take_changes(Request *request, Resident *resident, const Snapshot *old, Snapshot **current) {
    Gallery now;
    const Status status = gallery_read(request, resident->name, &now);
    if (status == STATUS_NOT_FOUND || status == STATUS_CONFLICT)
        publish(resident, NULL, 0);
    TRY(status);
    if (!old || !gallery_continues(&old->gallery, &now) ||
        (now.revision > old->gallery.revision && is_outgrown(old, &now)))
        TRY(snapshot_train(request, resident->name, current));
    else if (now.revision > old->gallery.revision)
        TRY(snapshot_update(request, old, &now, current));
    else
        *current = snapshot_acquire(old);
    return STATUS_OK;
}

/* Publishes the gallery as it is now, starting from `old`, which may be NULL. The caller holds `updating`. */
static Status catch_up(Request *request, Resident *resident, const Snapshot *old, Snapshot **current) {
    const uint64_t stamp = stamp_now();
    bool unchanged = false;
    if (old)
        TRY(gallery_is_current(request, &old->gallery, &unchanged));
    if (unchanged)
        *current = snapshot_acquire(old);
    else
        TRY(take_changes(request, resident, old, current));
    publish(resident, *current, stamp);
    return STATUS_OK;
}

static Status refresh(Request *request, Resident *resident, uint64_t arrival, uint64_t stamp,
                      Snapshot **current) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&resident->updating);
    if ((*current = acquire_current(resident, stamp)))
        return STATUS_OK;
    if (resident->outage_arrivals >= arrival) /* rather than have each in turn wait for a time-out */
        return (request->problem = resident->outage).status;
    const uint64_t arrived = arrivals;
    g_autoptr(Snapshot) old = acquire_current(resident, 0);
    const Status status = catch_up(request, resident, old, current);
    if (status == STATUS_UNAVAILABLE) {
        resident->outage = request->problem;
        resident->outage_arrivals = arrived;
    }
    return status;
}

Status resident_get(Request *request, const char *model, const Snapshot **snapshot) {
    const uint64_t arrival = ++arrivals, stamp = stamp_now();
    Resident *resident = find_or_add(request, model);
    Snapshot *current = await_current(resident, stamp);
    if (!current) {
        const Status status = refresh(request, resident, arrival, stamp, &current);
        end_turn(resident);
        TRY(status);
    }
    *snapshot = snapshot_keep(request, current);
    return STATUS_OK;
}

/* The caller holds `training`. */
static Status retrain(Request *request, Resident *resident, Snapshot **current) {
    g_autoptr(Snapshot) trained = NULL;
    TRY(snapshot_train(request, resident->name, &trained));
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&resident->updating);
    g_autoptr(Snapshot) serving = acquire_current(resident, 0);
    const bool overtaken = serving && g_str_equal(serving->gallery.uid, trained->gallery.uid) &&
                           serving->version > trained->version;
    return catch_up(request, resident, overtaken ? serving : trained, current);
}

Status resident_train(Request *request, const char *model, const Snapshot **snapshot) {
    Resident *resident = find_or_add(request, model);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&resident->training);
    Snapshot *current;
    TRY(retrain(request, resident, &current));
    *snapshot = snapshot_keep(request, current);
    return STATUS_OK;
}

static Snapshot *acquire_sample(Resident *resident) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&table_lock);
    return resident->sample ? snapshot_acquire(resident->sample) : NULL;
}

static void publish_sample(Resident *resident, const Snapshot *sample) {
    g_mutex_lock(&table_lock);
    g_autoptr(Snapshot) replaced = resident->sample;
    resident->sample = sample ? snapshot_acquire(sample) : NULL;
    g_mutex_unlock(&table_lock);
}

static bool shows(const Snapshot *sample, const Gallery *gallery) {
    return g_str_equal(sample->gallery.uid, gallery->uid) && sample->gallery.revision == gallery->revision;
}

Status resident_sample(Request *request, const Gallery *gallery, const Snapshot **snapshot) {
    Resident *resident = find_or_add(request, gallery->name);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&resident->sampling);
    g_autoptr(Snapshot) sample = acquire_sample(resident);
    if (!sample || !shows(sample, gallery)) {
        g_clear_pointer(&sample, snapshot_release);
        TRY(snapshot_sample(request, gallery->name, &sample));
        publish_sample(resident, sample);
    }
    *snapshot = snapshot_keep(request, g_steal_pointer(&sample));
    return STATUS_OK;
}

const Snapshot *resident_peek(Request *request, const char *model) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&table_lock);
    const Resident *resident = g_hash_table_lookup(tables[request->device->kind], model);
    return resident && resident->snapshot ? snapshot_keep(request, snapshot_acquire(resident->snapshot))
                                          : NULL;
}

void resident_forget(const char *model) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&table_lock);
    for (int kind = 0; kind < DEVICE_KINDS; kind++)
        g_hash_table_remove(tables[kind], model);
}

/* ---- In the background ---- */

/* Under `table_lock`. */
static struct {
    GQueue waiting; /* of residents */
    GCond wanted;
    bool stopping;
    pthread_t threads[BACKGROUND_THREADS];
    int thread_count;
} background;

/* A subspace that a deleted face helped to make is replaced at once. Otherwise there is a pause between
 * trainings. */
static Status follow_gallery(Request *request, Resident *resident) {
    g_autoptr(Snapshot) serving = acquire_current(resident, 0), current = NULL;
    Gallery now;
    const Status status = serving ? gallery_read(request, resident->name, &now) : STATUS_OK;
    if (status == STATUS_NOT_FOUND || status == STATUS_CONFLICT)
        publish(resident, NULL, 0);
    if (!serving || status != STATUS_OK)
        return STATUS_OK; /* an outage is reported by the requests that meet it */
    const bool erased = !gallery_continues(&serving->gallery, &now) || now.reshaped > serving->version;
    const double start = clock_seconds();
    if (!erased && (now.revision == serving->version || start < resident->next_training))
        return STATUS_OK;
    const Status trained = retrain(request, resident, &current);
    const double end = clock_seconds();
    resident->next_training =
        end + (trained == STATUS_OK ? PAUSE_OVER_DURATION * (end - start) : PAUSE_AFTER_FAILURE);
    if (trained != STATUS_OK && erased)
        publish(resident, NULL, 0);
    return trained;
}

/* It may hold a face that has been deleted. */
static void drop_stale_sample(Request *request, Resident *resident) {
    g_autoptr(Snapshot) sample = acquire_sample(resident);
    Gallery now;
    if (sample && (gallery_read(request, resident->name, &now) != STATUS_OK || !shows(sample, &now)))
        publish_sample(resident, NULL);
}

static void attend_to(Resident *resident) {
    Request *request = request_new();
    request->device = resident->device;
    drop_stale_sample(request, resident);
    if (!lifecycle_stopping() && g_mutex_trylock(&resident->training)) {
        const Status status = follow_gallery(request, resident);
        g_mutex_unlock(&resident->training);
        if (status != STATUS_OK && status != STATUS_NOT_FOUND && !lifecycle_stopping())
            log_message(LOG_WARNING, "training_failed", "Model %s: %s", resident->name,
                        request->problem.detail);
    }
    request_free(request);
    g_mutex_lock(&table_lock);
    resident->in_background = false;
    g_mutex_unlock(&table_lock);
    release(resident);
}

/* Returns NULL when the server stops. */
static Resident *await_resident(void) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&table_lock);
    while (background.waiting.length == 0 && !background.stopping)
        g_cond_wait(&background.wanted, &table_lock);
    return g_queue_pop_head(&background.waiting);
}

static void *run_background(void *unused) {
    for (Resident *resident; (resident = await_resident());)
        attend_to(resident);
    return NULL;
}

static size_t budget_of(const GpuDevice *device) {
    if (config.model_cache_mb)
        return (size_t)config.model_cache_mb * MEGABYTE;
    return device->most_bytes / 3;
}

static int by_latest_use(const void *a, const void *b) {
    const double first = ((const Resident *)a)->used, second = ((const Resident *)b)->used;
    return (first < second) - (first > second);
}

static bool is_free(GMutex *mutex) {
    if (!g_mutex_trylock(mutex))
        return false;
    g_mutex_unlock(mutex);
    return true;
}

/* Whether nobody is making its first snapshot. */
static bool is_idle(Resident *resident) {
    return is_free(&resident->training) && is_free(&resident->updating) && is_free(&resident->sampling);
}

static size_t bytes_held(const Snapshot *snapshot) {
    return snapshot ? face_index_bytes(&snapshot->index) : 0;
}

/* Keeps the most recently used models that fit the budget, and always one, and has those follow their
 * galleries. */
static void review(GHashTable *table) {
    g_autoptr(GList) residents = g_list_sort(g_hash_table_get_values(table), by_latest_use);
    size_t bytes = 0;
    for (const GList *link = residents; link; link = link->next) {
        Resident *resident = link->data;
        const size_t before = bytes;
        const bool loaded = resident->snapshot || resident->sample;
        bytes += bytes_held(resident->snapshot) + bytes_held(resident->sample);
        if (loaded ? before > 0 && bytes > budget_of(resident->device) : is_idle(resident)) {
            g_hash_table_remove(table, resident->name);
        } else if (loaded && !resident->in_background) {
            resident->in_background = true;
            g_queue_push_tail(&background.waiting, g_atomic_rc_box_acquire(resident));
            g_cond_signal(&background.wanted);
        }
    }
}

void resident_tick(void) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&table_lock);
    for (int kind = 0; kind < DEVICE_KINDS; kind++)
        review(tables[kind]);
}

void resident_shed(GpuDevice *device) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&table_lock);
    g_hash_table_remove_all(tables[device->kind]);
}

Status resident_start(Problem *problem) {
    for (int kind = 0; kind < DEVICE_KINDS; kind++)
        tables[kind] = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, release);
    while (background.thread_count < BACKGROUND_THREADS &&
           pthread_create(&background.threads[background.thread_count], NULL, run_background, NULL) == 0)
        background.thread_count++;
    return background.thread_count > 0 ? STATUS_OK
                                       : FAIL(problem, STATUS_NO_MEMORY, "no_thread",
                                              "The system would not start a thread for training.");
}

void resident_stop(void) {
    g_mutex_lock(&table_lock);
    background.stopping = true;
    g_mutex_unlock(&table_lock);
    g_cond_broadcast(&background.wanted);
    for (int i = 0; i < background.thread_count; i++)
        pthread_join(background.threads[i], NULL);
    for (int kind = 0; kind < DEVICE_KINDS; kind++)
        g_hash_table_destroy(tables[kind]);
}
