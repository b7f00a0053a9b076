/* A model as Redis holds it: its settings and its faces. Everything else is derived from these.
 *
 *   sightd:models                  sorted set of names
 *   sightd:model:NAME              hash: format, uid, settings, revision, configured, reshaped, created,
 * updated sightd:model:NAME:faces        hash from an image's id to its portrait, as an image file
 *   sightd:model:NAME:owners       hash from an image's id to its subject
 *   sightd:model:NAME:images       sorted set of "SUBJECT\0ID", by text
 *   sightd:model:NAME:order        the same, by the revision that added each
 *   sightd:model:NAME:subjects     sorted set of subjects
 *
 * Each change below is atomic (see gallery.lua). Failures are reported in the request, and results last as
 * long as it does.
 */
#pragma once

#include <glib.h>

#include "server/base/limits.h"
#include "server/faces/settings.h"
#include "server/http/request.h"

#define GALLERY_FORMAT 1

enum { UUID_TEXT_BYTES = 37 };

typedef struct {
    char name[MOST_NAME_BYTES + 1];
    char uid[UUID_TEXT_BYTES]; /* tells it from an earlier model of the same name */
    ModelSettings settings;
    int64_t revision;   /* rises with every change that could alter an answer */
    int64_t configured; /* the revision of the last change of settings */
    int64_t reshaped;   /* the revision of the last deletion or renaming */
    int64_t created, updated;
    int subjects, images;
} Gallery;

/* Whether `later` is `earlier` after some changes, rather than another model or a restored backup. */
static inline bool gallery_continues(const Gallery *earlier, const Gallery *later) {
    return g_str_equal(earlier->uid, later->uid) && earlier->revision <= later->revision;
}

typedef struct {
    const char *subject;
    const char *id; /* NULL in an entry that stands for a subject with no images */
    Bytes file;     /* only where a function says so */
} GalleryImage;

typedef struct {
    GalleryImage *images;
    int count;
} ImageList;

/* ---- Reading ---- */

Status gallery_read(Request *request, const char *name, Gallery *gallery);

/* Whether Redis still holds this revision of this gallery. It costs much less than reading it again. */
Status gallery_is_current(Request *request, const Gallery *gallery, bool *current);

/* The gallery and, as of the same moment, the images that were added after revision `since`, oldest first. */
Status gallery_read_since(Request *request, const char *name, int64_t since, Gallery *gallery,
                          ImageList *added);

/* Fills in each image's file, or its subject. Either is NULL for an image that is not there. */
Status gallery_read_files(Request *request, const char *name, ImageList list);
Status gallery_read_owners(Request *request, const char *name, ImageList list);

/* Pages in order of their bytes: at most `most` names after `after`, which may be NULL. They end with NULL.
 */
Status gallery_list_models(Request *request, const char *after, int most, const char ***names);
Status gallery_list_subjects(Request *request, const char *name, const char *after, int most,
                             const char ***subjects);

/* A page of a subject's images in order of id, or with no subject of all images in order of enrolment. */
typedef struct {
    const char *subject, *after_id;
    int64_t offset;
    int most;
} ImagePage;
Status gallery_list_images(Request *request, const char *name, ImagePage page, ImageList *list);

/* How many images each subject has; -1 for one who is not there. */
Status gallery_count_images(Request *request, const char *name, const char *const *subjects, int count,
                            int *images);

/* Refusals, with the codes no_subject and no_such_image. */
Status gallery_no_subject(Request *request);
Status gallery_no_image(Request *request);

/* ---- Changing ---- */

/* The number of changes that this process has sent to any gallery. */
uint64_t gallery_changes_sent(void);

/* Fails with the code model_exists if there is one. The images need their files. */
Status gallery_create(Request *request, const char *name, const ModelSettings *settings, ImageList contents);

/* Fails with the code write_conflict if the settings have changed since `gallery` was read. */
Status gallery_configure(Request *request, const Gallery *gallery, const ModelSettings *settings);

/* Raises the revision, which makes every replica train again. */
Status gallery_touch(Request *request, const Gallery *gallery);

Status gallery_delete(Request *request, const Gallery *gallery);

/* Adds the images that are not there yet, all of one subject, and replaces each id by the one that it has. */
Status gallery_enrol(Request *request, const Gallery *gallery, const char *subject, ImageList list);

Status gallery_add_subject(Request *request, const Gallery *gallery, const char *subject);

/* Merges the two if the new name is taken. */
Status gallery_rename_subject(Request *request, const Gallery *gallery, const char *subject,
                              const char *name);

typedef struct {
    const char *subject;  /* NULL for everyone */
    bool keeps_names;     /* a subject stays listed without any image */
    int images, subjects; /* the result of gallery_erase_subject */
} Erasure;

Status gallery_erase_subject(Request *request, const Gallery *gallery, Erasure *erasure);

/* Erases those of the images that are the erasure's subject's. Each one's subject is filled in if it was
 * erased, and is otherwise NULL. */
Status gallery_erase_images(Request *request, const Gallery *gallery, const Erasure *erasure, ImageList list);
