/* The command line and SIGHTD_* variables. Filled in once, before any thread starts. */
#pragma once

#include <glib.h>

#include "gpu/status.h"

typedef struct {
    char *host, *tls_certificate, *tls_key, *api_key_file, *cors_origins;
    char *data_dir, *redis, *session_redis, *redis_ca, *weights, *device;
    int port;
    int max_body_mb, max_megapixels, max_connections, max_requests, max_queued_mb;
    int max_sessions, device_memory_mb, session_cache_mb, session_store_mb, model_cache_mb;
    int timeout, drain_delay;
    gboolean log_requests, version;
} Config;

extern Config config;

/* Exits after --help. */
Status config_parse(int argc, char **argv, Problem *problem);

/* The host memory that this process may use: the machine's, capped by its control group and its limits. */
size_t config_host_memory(void);
