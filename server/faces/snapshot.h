/* One revision of a gallery, ready to be searched on one device. It never changes, and threads share it. */
#pragma once

#include "models/faces/index.h"
#include "server/faces/roster.h"

typedef struct {
    Gallery gallery;
    Roster roster;
    FaceIndex index; /* empty if the roster is */
    int64_t version; /* the revision that the subspace was trained on */
    int drift;       /* images added or removed since then */
} Snapshot;

/* These make a snapshot on request->device, for the caller to release. */

/* Trains on the gallery as it is now. */
Status snapshot_train(Request *request, const char *model, Snapshot **result);

/* The eigenfaces of the pixels of a few hundred images that are spread over the gallery, whatever its method.
 */
Status snapshot_sample(Request *request, const char *model, Snapshot **result);

/* The gallery as it is now, in the subspace of `old` if that is of the same gallery: only new faces are
 * loaded. `seen` is a recent reading of the gallery. */
Status snapshot_update(Request *request, const Snapshot *old, const Gallery *seen, Snapshot **result);

Snapshot *snapshot_acquire(const Snapshot *snapshot);

/* Takes NULL. */
void snapshot_release(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_release)

/* Hands the snapshot over to the request, which releases it when it ends. */
const Snapshot *snapshot_keep(Request *request, Snapshot *snapshot);
