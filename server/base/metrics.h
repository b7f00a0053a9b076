/* Counters and histograms for /metrics. Recording takes no lock once a set of labels has been seen. Labels
 * are the project's own literals, never a client's text. */
#pragma once

#include <glib.h>

typedef enum { STAGE_RECEIVE, STAGE_DECODE, STAGE_QUEUE, STAGE_COMPUTE, STAGE_STORE, STAGE_COUNT } Stage;

void metrics_request(const char *route, const char *status, double seconds);
void metrics_error(const char *route, const char *code);
void metrics_stage(Stage stage, double seconds);
void metrics_batch(const char *kind, const char *device, int jobs);

/* Appends all of the above in Prometheus's text format. */
void metrics_write(GString *text);

/* Appends a gauge's description; its samples follow. */
void metrics_describe_gauge(GString *text, const char *name, const char *help);
