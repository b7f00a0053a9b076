#include "server/faces/capacity.h"

#include "models/faces/subspace.h"
#include "server/base/limits.h"

/* The rest is for the model in use, and for other requests. */
static const double TRAINING_SHARE = 0.75;

int capacity_most_images(const GpuDevice *device, const FaceSettings *settings) {
    int fitting = 0;
    for (int too_many = subspace_most_images(settings) + 1; too_many - fitting > 1;) {
        const int middle = (fitting + too_many) / 2;
        if (face_training_bytes(settings, middle) <= TRAINING_SHARE * (double)device->most_bytes)
            fitting = middle;
        else
            too_many = middle;
    }
    return fitting;
}

Status capacity_refuse(const GpuDevice *device, const FaceSettings *settings, Problem *problem) {
    const int most = capacity_most_images(device, settings);
    if (most == subspace_most_images(settings))
        return subspace_refuse_size(problem);
    return FAIL(
        problem, STATUS_TOO_LARGE, "gallery_too_large",
        "The device's %zu MB (--device-memory-mb) can train a model of %d images with these settings. "
        "Split the gallery, or give it more memory.",
        device->most_bytes / MEGABYTE, most);
}
