#include "server/faces/roster.h"

enum { TEXT_CHUNK_BYTES = 4096 };

static int by_subject(const void *a, const void *b) {
    return strcmp(((const RosterEntry *)a)->subject, ((const RosterEntry *)b)->subject);
}

static void append(Roster *roster, const char *subject, const char *id, int source) {
    roster->entries[roster->count++] = (RosterEntry){g_string_chunk_insert_const(roster->text, subject),
                                                     g_string_chunk_insert(roster->text, id), source};
}

void roster_draft(Roster *roster, const Roster *kept, ImageList added, const Roster *known) {
    const int kept_count = kept ? kept->count : 0;
    *roster = (Roster){.entries = g_new(RosterEntry, kept_count + added.count),
                       .text = g_string_chunk_new(TEXT_CHUNK_BYTES)};
    for (int i = 0; i < kept_count; i++)
        append(roster, kept->entries[i].subject, kept->entries[i].id, i);
    for (int i = 0; i < added.count; i++) {
        const RosterEntry *entry = known ? roster_find_image(known, added.images[i].id) : NULL;
        append(roster, added.images[i].subject, added.images[i].id,
               entry ? (int)(entry - known->entries) : -1);
    }
    /* GLib's sort is stable, so a subject's images stay in order of enrolment. */
    g_autoptr(GArray) sorted = g_array_new(false, false, sizeof(RosterEntry));
    g_array_sort(g_array_append_vals(sorted, roster->entries, (guint)roster->count), by_subject);
    for (int i = 0; i < roster->count; i++)
        roster->entries[i] = g_array_index(sorted, RosterEntry, i);
}

int roster_count_subjects(const Roster *roster) {
    int subjects = 0;
    for (int i = 0; i < roster->count; i++)
        subjects += i == 0 || roster->entries[i].subject != roster->entries[i - 1].subject;
    return subjects;
}

void roster_finish(Roster *roster) {
    const int drafted = roster->count;
    roster->starts = g_new(int, drafted + 1);
    roster->by_id = g_hash_table_new(g_str_hash, g_str_equal);
    roster->count = 0;
    for (int i = 0; i < drafted; i++) {
        if (roster->entries[i].source < 0)
            continue;
        RosterEntry *entry = &roster->entries[roster->count];
        *entry = roster->entries[i];
        if (roster->count == 0 || entry->subject != entry[-1].subject) /* equal names share their text */
            roster->starts[roster->subjects++] = roster->count;
        g_hash_table_insert(roster->by_id, (void *)entry->id, entry);
        roster->count++;
    }
    roster->starts[roster->subjects] = roster->count;
}

void roster_clear(Roster *roster) {
    g_clear_pointer(&roster->by_id, g_hash_table_destroy);
    g_clear_pointer(&roster->text, g_string_chunk_free);
    g_clear_pointer(&roster->starts, g_free);
    g_clear_pointer(&roster->entries, g_free);
}

const RosterEntry *roster_find_image(const Roster *roster, const char *id) {
    return g_hash_table_lookup(roster->by_id, id);
}

int roster_find_subject(const Roster *roster, const char *subject) {
    for (int low = 0, high = roster->subjects; low < high;) {
        const int middle = (low + high) / 2, order = strcmp(subject, roster_subject(roster, middle));
        if (order == 0)
            return middle;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return -1;
}
