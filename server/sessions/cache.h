/* The sessions whose state is in this process's device memory, and the line of requests at each. */
#pragma once

#include "server/sessions/record.h"

typedef struct {
    Record record; /* the one that the state agrees with */
    void *state;   /* NULL if none is loaded */
    GpuDevice *device;
    char *pre; /* the session's, or NULL */
} Resident;

/* Waits for the requests that came earlier for this key. The result is the caller's alone until it leaves. */
Resident *cache_enter(const char *key);

/* Evicts the least recently used sessions if the device is over its budget. */
void cache_leave(Resident *resident);

/* Closes the state, if there is any. */
void resident_unload(Resident *resident);

void cache_drop_expired(void);

/* Evicts every session on the device that is not in use; on all devices, if it is NULL. */
void cache_shed(GpuDevice *device);

size_t cache_sessions(const GpuDevice *device);
size_t cache_bytes(const GpuDevice *device);
