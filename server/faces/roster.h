/* Whose face each row of an index is. */
#pragma once

#include "server/faces/gallery.h"

typedef struct {
    const char *subject, *id;
    int source; /* the row that holds its features or coordinates, or -1 while there is none */
} RosterEntry;

/* The entries of a subject are adjacent, and subjects are in order of their bytes. */
typedef struct {
    RosterEntry *entries;
    int count, subjects;
    int *starts; /* subject s has entries [starts[s], starts[s + 1]) */
    GStringChunk *text;
    GHashTable *by_id;
} Roster;

/* Lists all entries of `kept` and the images in `added`. An image that `known` has gets its row there as its
 * source. Either roster may be NULL. */
void roster_draft(Roster *roster, const Roster *kept, ImageList added, const Roster *known);

/* How many subjects a draft has. */
int roster_count_subjects(const Roster *roster);

/* Drops the entries that still have no source, and fills in the rest of the roster. */
void roster_finish(Roster *roster);

void roster_clear(Roster *roster);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Roster, roster_clear)

/* NULL or -1 if there is none. */
const RosterEntry *roster_find_image(const Roster *roster, const char *id);
int roster_find_subject(const Roster *roster, const char *subject);

static inline const char *roster_subject(const Roster *roster, int number) {
    return roster->entries[roster->starts[number]].subject;
}
