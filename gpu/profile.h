/* Time spent, by the name of the step. */
#pragma once

#include <stdio.h>

typedef struct Profile Profile;

/* Returns NULL when memory is short. Free it with free(). */
Profile *profile_new(void);

/* `name` is compared by address. */
void profile_add(Profile *profile, const char *name, double seconds);

void profile_print(Profile *profile, int repeats, FILE *report);
