/* One target's way through one frame, for the methods `camshift` and `fused`. It has four stages, and the
 * host decides after each:
 *
 *   scan     now and then, and while the target is lost: where in the whole frame are its colours?
 *   probe    around where it is expected, and at other places worth a look: how well does each peak match?
 *   measure  at the peak that was chosen: its exact place, size and rotation
 *   learn    from what was measured
 *
 * `fused` has a correlation filter and shape filters beside its colour model. `camshift` has the colours
 * alone. */
#pragma once

#include "gpu/kernels/track/colour.h"
#include "gpu/kernels/track/peaks.h"
#include "models/track/filter.h"
#include "models/track/target.h"
#include "models/track/tuning.h"

enum { MOST_PROBES = 20 };

/* On the device. `camshift` has only the fields before `filter`. */
typedef struct {
    Levels levels;
    ColourModel colours;
    float filter[FILTER_FLOATS];
    float templates[SHAPE_SAMPLES * SHAPE_FLOATS];
} Appearance;

typedef struct {
    Pose pose; /* the target's, if it were at the centre */
    View view;
    int cell_side; /* pixels of the patch */
    Exposure exposure;
    Peak peaks[PEAKS];
} Probe;

typedef struct {
    const Tuning *tuning;
    int elapsed; /* 0 when the target starts */
    Frame frame;
    Appearance *appearance;
    Sighting sighting; /* the target's, as it will be if all goes well */

    bool surveying;
    Probe scan, probes[MOST_PROBES]; /* the first probe is at the target's own place */
    int probe_count;

    bool found;
    const Probe *finder;
    Peak peak;
    Pose pose; /* as far as it is known */

    View close_view;
    const PatchPixel *close_up;
    Blob blob;
    ShapeWork shape;
    Label label;
} Pursuit;

/* Whether the frame is searched beyond the target's own place. */
bool pursuit_surveys(const Sighting *sighting, int elapsed);

/* The stages. The stream waits after each. */
void pursuit_scan(GpuStream *stream, Pursuit *pursuit);
void pursuit_probe(GpuStream *stream, Pursuit *pursuit);
void pursuit_measure(GpuStream *stream, Pursuit *pursuit);
void pursuit_learn(GpuStream *stream, Pursuit *pursuit);

/* Takes a target's first pose, and its first colours, from its window. */
void pursuit_start(GpuStream *stream, Pursuit *pursuit);

/* Picks the target from the probes' peaks, and sets `found`, `finder`, `peak` and `pose`. */
void pursuit_choose(Pursuit *pursuit);
