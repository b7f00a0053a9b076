/* The job that finds pixels unlike their background, by the RX detector. */
#pragma once

#include "models/anomalies/statistics.h"
#include "models/job.h"

enum { RX_MOST_OUTLIERS = 1 << 20 };

typedef struct {
    int window, guard;  /* odd sides; a window of 0 is the whole image */
    double false_alarm; /* the share of a Gaussian background's pixels that pass the threshold */
} RxOptions;

typedef struct {
    Job job;
    RxOptions options;
    bool has_alpha;
    float *map;        /* host memory for each pixel's score, or else */
    Outlier *outliers; /* for rx_outlier_room of them */

    int outlier_count;
    int rank;
    size_t pixels; /* that have data */
    double threshold;
} RxJob;

extern const JobKind RX_JOB;

static inline int rx_outlier_room(Image image) {
    return image_pixels(image) < RX_MOST_OUTLIERS ? (int)image_pixels(image) : RX_MOST_OUTLIERS;
}

/* Refuses options that do not suit the image, and work past the limit. Sets the job's cost. */
Status rx_check(RxJob *job, Raster raster, Problem *problem);
