/* Spreads one loop over whichever cores are idle. Under load there are none, and the caller runs it alone. */
#pragma once

typedef void PartsFunction(const void *context, int first, int last);

/* The cores that this process may use: its affinity mask, capped by its control group's quota. */
int cpu_count(void);

/* Calls `function` on ranges that cover [0, parts), from any threads, and returns when all have finished. */
void cpu_parallel(PartsFunction *function, const void *context, int parts);

/* Tells the pool that the caller occupies a core, or no longer does. */
void cpu_occupy(int change);
