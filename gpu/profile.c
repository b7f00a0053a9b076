#include "gpu/profile.h"

#include <stdlib.h>

enum { MOST_NAMES = 512 };

typedef struct {
    const char *name;
    double seconds;
    int launches;
} Entry;

struct Profile {
    Entry entries[MOST_NAMES];
    int count;
};

Profile *profile_new(void) {
    return calloc(1, sizeof(Profile));
}

void profile_add(Profile *profile, const char *name, double seconds) {
    int i = 0;
    while (i < profile->count && profile->entries[i].name != name)
        i++;
    if (i == MOST_NAMES)
        return;
    profile->count += i == profile->count;
    profile->entries[i].name = name;
    profile->entries[i].seconds += seconds;
    profile->entries[i].launches++;
}

static int slowest_first(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

void profile_print(Profile *profile, int repeats, FILE *report) {
    qsort(profile->entries, (size_t)profile->count, sizeof(Entry), slowest_first);
    for (int i = 0; i < profile->count; i++) {
        const Entry *entry = &profile->entries[i];
        fprintf(report, "    %-36s %10.1f us in %6.1f launches\n", entry->name,
                1e6 * entry->seconds / repeats, (double)entry->launches / repeats);
    }
}
