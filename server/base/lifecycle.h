/* Whether the process is serving, and why it stops. */
#pragma once

#include <stdbool.h>

#include "gpu/status.h"

/* Takes over SIGTERM, SIGINT and SIGPIPE. */
void lifecycle_begin(void);

/* Returns true after `seconds`, or false as soon as there is a new stop signal or failure. */
bool lifecycle_wait(int seconds);

/* Reports a failure that only a new process can mend. Safe from any thread. */
void lifecycle_fail(const Problem *problem);

bool lifecycle_stopping(void);
bool lifecycle_failed(void);
