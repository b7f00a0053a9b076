/* What a client is told of a field. The device samples or reduces it, so that only the answer is copied back.
 */
#pragma once

#include "gpu/kernels/flow/reduced.h"
#include "models/flow/estimate.h"

typedef enum {
    REPORT_FLOATS,     /* for each sample: u and v */
    REPORT_HALVES,     /* the same in IEEE binary16 */
    REPORT_KITTI,      /* three 16-bit numbers */
    REPORT_COLOURS,    /* 8-bit RGB from Middlebury's wheel */
    REPORT_OCCLUSIONS, /* a byte: 255 where the pixel is not seen in the second frame */
    REPORT_POINTS,     /* a PointMotion for each point */
    REPORT_CELLS,      /* a FlowCell for each square of `step` pixels a side */
} ReportKind;

/* Pointers are to host memory. */
typedef struct {
    ReportKind kind;
    int step;         /* pixels from one sample to the next */
    float full_scale; /* the length of a saturated colour; 0 is replaced by the field's longest motion */
    const FlowPoint *points;
    int point_count;
    void *target;    /* has room for report_bytes() */
    float agreement; /* a result: the share of pixels that passed the two-way check */
} FlowReport;

/* The samples, cells or points across and down, for frames of that size. */
Grid report_grid(const FlowReport *report, int width, int height);
size_t report_bytes(const FlowReport *report, int width, int height);

/* Estimates the flow from a to b. The results arrive with the next gpu_wait. */
void report_flow(GpuStream *stream, const FlowSettings *settings, const Pyramid *a, const Pyramid *b,
                 FlowReport *report);

/* Whether the frames show different scenes. */
bool report_is_scene_cut(const FlowReport *report);
