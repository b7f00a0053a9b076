/* The first stage of a batch: its pictures go to the device, which decodes those that are still JPEG files,
 * and runs their `pre` chains.
 */
#pragma once

#include "models/job.h"
#include "server/codec/picture.h"

/* Fills in each job's images, lists in `loaded` the jobs that can run, and returns how many they are. */
int load_pictures(GpuStream *stream, Job **jobs, const Picture **pictures, int count, Job **loaded);

/* Whether the job did not run because the device declined one of its files. */
bool load_declined(const Job *job);
