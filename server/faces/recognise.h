/* Finding and naming faces, for any route or session. Results last until the request ends.
 *
 *     const Snapshot *model;
 *     FaceReading reading;
 *     TRY(resident_get(request, name, &model));
 *     TRY(faces_identify(request, model, &picture, faces_usual_options(), &reading));
 *     const RosterEntry *named = faces_name_of(model, &reading, 0, model->gallery.settings.threshold);
 *
 * To remember a name beyond the request, keep the entry's `id` (UUID_TEXT_BYTES with its terminator) and
 * never its subject, and look it up each time with roster_find_image(&model->roster, id). A deleted subject
 * is then gone from there too.
 */
#pragma once

#include "models/faces/reading.h"
#include "server/codec/picture.h"
#include "server/faces/resident.h"

typedef struct {
    DetectOptions detect;
    int limit;   /* the most faces to read: the largest */
    int top;     /* candidates for each face */
    int claimed; /* the number of a subject to measure each face against, whatever their rank */
    bool whole;  /* the picture is one face, even if the model takes photos */
} FaceOptions;

static inline FaceOptions faces_usual_options(void) {
    return (FaceOptions){{DETECT_USUAL_SCORE, DETECT_USUAL_SIDE}, DETECT_MOST_FACES, 1};
}

/* Fills in reading->faces and reading->count. */
Status faces_detect(Request *request, const Picture *picture, FaceOptions options, FaceReading *reading);

/* Also fills in reading->queries, which stays NULL if the model has no images. */
Status faces_identify(Request *request, const Snapshot *model, const Picture *picture, FaceOptions options,
                      FaceReading *reading);

/* The nearest image of face number `face`'s best candidate, or NULL for a stranger. */
const RosterEntry *faces_name_of(const Snapshot *model, const FaceReading *reading, int face,
                                 double threshold);

/* Compares each face of the second picture with the largest of the first: see FaceReading.similarities. */
Status faces_compare(Request *request, FaceInput input, const Picture pictures[2], FaceOptions options,
                     FaceReading readings[2]);

/* Cuts the portrait from each picture that has exactly one face. */
Status faces_cut_portraits(Request *request, const ModelSettings *settings, const Picture *pictures,
                           int count, FaceOptions options, FaceReading *readings);

/* Fails, with the code no_face or several_faces, unless the reading has exactly one. */
Status faces_require_one(const FaceReading *reading, Problem *problem);
