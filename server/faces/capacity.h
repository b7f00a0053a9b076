/* How many images a model may have: as many as its method allows, and as this server has the memory to train.
 */
#pragma once

#include "gpu/device.h"
#include "models/faces/settings.h"

int capacity_most_images(const GpuDevice *device, const FaceSettings *settings);

/* The refusal of a model that would have more. */
Status capacity_refuse(const GpuDevice *device, const FaceSettings *settings, Problem *problem);
