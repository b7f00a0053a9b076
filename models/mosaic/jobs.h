/* The jobs that build a mosaic and read it. */
#pragma once

#include "models/job.h"
#include "models/mosaic/mosaic.h"

/* Adds its one image. */
typedef struct {
    Job job;
    Mosaic *mosaic;
    bool has_alpha;
    Placing placing;
    Matrix hint;
    Registration result;
} MosaicFrameJob;

typedef struct {
    bool has_alpha;
    Registration result;
    Problem problem; /* why it was left out */
} SegmentFrame;

/* Empties the mosaic, then adds all its images in order. */
typedef struct {
    Job job;
    Mosaic *mosaic;
    bool fit_lens;
    SegmentFrame *frames;
} SegmentJob;

typedef struct {
    Job job;
    const Mosaic *mosaic;
    Raster picture; /* host memory, of the size of the canvas's `used` */
} MosaicExportJob;

extern const JobKind MOSAIC_FRAME_JOB, SEGMENT_JOB, MOSAIC_EXPORT_JOB;
