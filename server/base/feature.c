#include "server/base/feature.h"

#include <string.h>

static Feature *features;

void feature_register(Feature *feature) {
    Feature **link = &features;
    while (*link && strcmp((*link)->name, feature->name) < 0)
        link = &(*link)->next;
    feature->next = *link;
    *link = feature;
}

const Feature *feature_list(void) {
    return features;
}
