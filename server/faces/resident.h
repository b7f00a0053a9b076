/* The models that are in device memory, and how they follow their galleries.
 *
 * A request first brings the model up to date, cheaply: new faces are projected into the subspace that it
 * has, and deleted ones are dropped. Training again happens beside that, in the background, and the result
 * takes over in one step. So all replicas, and a restarted one, come to the same subspace within seconds of
 * the last change.
 */
#pragma once

#include "server/faces/snapshot.h"

/* A snapshot on request->device with every change that was acknowledged, by any replica, before this call. It
 * lasts until the request ends. The first use of a model trains it. */
Status resident_get(Request *request, const char *model, const Snapshot **snapshot);

/* Trains the model now, and returns the snapshot once it serves. */
Status resident_train(Request *request, const char *model, const Snapshot **snapshot);

/* The result of snapshot_sample for `gallery`, or a later revision. It is kept until the gallery changes. */
Status resident_sample(Request *request, const Gallery *gallery, const Snapshot **snapshot);

/* What is serving now, which may be behind, or NULL. It lasts until the request ends. */
const Snapshot *resident_peek(Request *request, const char *model);

/* Takes the model out of every device's memory. */
void resident_forget(const char *model);

/* For the feature. */
Status resident_start(Problem *problem);
void resident_tick(void);
void resident_shed(GpuDevice *device);
void resident_stop(void);
