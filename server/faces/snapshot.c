#include "server/faces/snapshot.h"

#include "server/faces/samples.h"
#include "server/faces/task.h"

enum { SAMPLE_IMAGES = 500 };

typedef struct {
    Snapshot *snapshot;
    const Snapshot *old;
    const SampleSet *samples;
} Building;

static void train(GpuStream *stream, const Image *unused, void *context) {
    const Building *building = context;
    const Roster *roster = &building->snapshot->roster;
    face_index_train(stream, &building->samples->settings, building->samples->rows, roster->starts,
                     roster->subjects, &building->snapshot->index);
}

static Status build_trained(Request *request, const FaceSettings *settings, ImageList images,
                            Snapshot *snapshot) {
    Roster *roster = &snapshot->roster;
    snapshot->version = snapshot->gallery.revision;
    roster_draft(roster, NULL, images, NULL);
    g_auto(SampleSet) samples = {*settings};
    TRY(samples_load_all(request, snapshot->gallery.name, roster, &samples));
    if (roster->count == 0)
        return STATUS_OK;
    return task_run(request, face_training_cost(settings, roster->count), train,
                    &(Building){snapshot, NULL, &samples}, NULL, 0);
}

static void thin_out(ImageList *list, int most) {
    for (int i = 0; i < most && list->count > most; i++)
        list->images[i] = list->images[(int64_t)i * list->count / most];
    list->count = MIN(list->count, most);
}

Status snapshot_sample(Request *request, const char *model, Snapshot **result) {
    g_autoptr(Snapshot) snapshot = g_atomic_rc_box_new0(Snapshot);
    ImageList images;
    TRY(gallery_read_since(request, model, 0, &snapshot->gallery, &images));
    thin_out(&images, SAMPLE_IMAGES);
    const FaceSettings *own = &snapshot->gallery.settings.face;
    const FaceSettings settings = {own->input, FACE_PIXELS, FACE_EIGENFACES,
                                   own->width, own->height, SAMPLE_IMAGES};
    TRY(build_trained(request, &settings, images, snapshot));
    *result = g_steal_pointer(&snapshot);
    return STATUS_OK;
}

Status snapshot_train(Request *request, const char *model, Snapshot **result) {
    g_autoptr(Snapshot) snapshot = g_atomic_rc_box_new0(Snapshot);
    ImageList images;
    TRY(gallery_read_since(request, model, 0, &snapshot->gallery, &images));
    TRY(build_trained(request, &snapshot->gallery.settings.face, images, snapshot));
    *result = g_steal_pointer(&snapshot);
    return STATUS_OK;
}

static void update(GpuStream *stream, const Image *unused, void *context) {
    const Building *building = context;
    const Roster *roster = &building->snapshot->roster;
    int *sources = HOST_SCRATCH(stream, int, roster->count);
    if (!sources)
        return;
    for (int i = 0; i < roster->count; i++)
        sources[i] = roster->entries[i].source;
    face_index_update(stream, &building->old->index, building->samples->rows, sources, roster->starts,
                      roster->subjects, &building->snapshot->index);
}

static Status build_updated(Request *request, const Snapshot *old, Snapshot *snapshot) {
    const double seconds_a_byte = 5e-10;
    Roster *roster = &snapshot->roster;
    g_auto(SampleSet) samples = {old->index.subspace->settings, face_index_has_textures(&old->index)};
    TRY(samples_load(request, old->gallery.name, roster, old->roster.count, &samples));
    roster_finish(roster);
    const int added = samples.rows.features.count, removed = old->roster.count + added - roster->count;
    snapshot->version = roster->count > 0 ? old->version : snapshot->gallery.revision;
    snapshot->drift = old->drift + added + removed;
    if (roster->count == 0)
        return STATUS_OK;
    const double bytes =
        (double)face_index_bytes(&old->index) + added * (double)subspace_bytes(old->index.subspace) / 8;
    return task_run(request, seconds_a_byte * bytes, update, &(Building){snapshot, old, &samples}, NULL, 0);
}

Status snapshot_update(Request *request, const Snapshot *old, const Gallery *seen, Snapshot **result) {
    const Gallery *before = &old->gallery;
    g_autoptr(Snapshot) snapshot = g_atomic_rc_box_new0(Snapshot);
    Gallery *now = &snapshot->gallery;
    ImageList listed;
    /* If images have only been added, the new ones are all that need reading. */
    bool only_added = seen->reshaped <= before->revision;
    if (only_added)
        TRY(gallery_read_since(request, before->name, before->revision, now, &listed));
    only_added = only_added && now->reshaped <= before->revision;
    if (!only_added)
        TRY(gallery_read_since(request, before->name, 0, now, &listed));
    if (!old->index.subspace || !gallery_continues(before, now))
        return snapshot_train(request, before->name, result);
    roster_draft(&snapshot->roster, only_added ? &old->roster : NULL, listed, &old->roster);
    TRY(build_updated(request, old, snapshot));
    *result = g_steal_pointer(&snapshot);
    return STATUS_OK;
}

Snapshot *snapshot_acquire(const Snapshot *snapshot) {
    return g_atomic_rc_box_acquire((Snapshot *)snapshot);
}

static void clear(void *memory) {
    Snapshot *snapshot = memory;
    roster_clear(&snapshot->roster);
    face_index_free(&snapshot->index);
}

void snapshot_release(Snapshot *snapshot) {
    if (snapshot)
        g_atomic_rc_box_release_full(snapshot, clear);
}

static void release_kept(void *snapshot) {
    snapshot_release(snapshot);
}

const Snapshot *snapshot_keep(Request *request, Snapshot *snapshot) {
    return pool_defer(&request->pool, release_kept, snapshot);
}
