/* Shares --max-queued-mb among requests.
 *
 * A request learns what it needs as it goes, so when memory is short many hold a part and none has enough. So
 * newcomers are then refused at once, and those under way wait their turn, the oldest first. The youngest
 * gives up only if the waiting ones alone keep the oldest from what it needs.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "gpu/status.h"

/* What one request holds. It starts as zeros. */
typedef struct {
    size_t bytes;
    uint64_t arrival;
} Share;

/* Call before threads start. */
void budget_set(size_t bytes);
size_t budget_in_use(void);

/* May wait some seconds. */
Status budget_take(Share *share, size_t bytes, Problem *problem);
void budget_return(Share *share, size_t bytes);
