#include "server/base/metrics.h"

#include <stdatomic.h>
#include <stdbool.h>

#include "gpu/status.h"

enum { MOST_BOUNDS = 16, SUM_UNITS = 1000000 };

typedef struct Series {
    struct Series *next;
    const char *values[2];
    atomic_ullong buckets[MOST_BOUNDS + 1];
    atomic_ullong sum; /* in millionths */
} Series;

typedef struct {
    const char *name, *help, *labels[2];
    const double *bounds; /* NULL for a counter */
    int bound_count;
    Series *_Atomic series;
} Family;

static const double SECONDS[] = {1e-4,  2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01,
                                 0.025, 0.05,   0.1,  0.25, 1,      5,    30};
static const double JOBS[] = {1, 2, 4, 8, 16, 32, 64, 128, 256};

static Family requests = {"sightd_requests_total", "Requests answered.", {"route", "status"}};
static Family errors = {"sightd_errors_total", "Refusals and failures, by problem code.", {"route", "code"}};
static Family durations = {"sightd_request_seconds",
                           "From a request's headers to its reply.",
                           {"route"},
                           SECONDS,
                           LENGTH_OF(SECONDS)};
static Family stages = {
    "sightd_stage_seconds", "Time in each stage of a request.", {"stage"}, SECONDS, LENGTH_OF(SECONDS)};
static Family batches = {
    "sightd_batch_size", "Jobs in each batch.", {"job", "device"}, JOBS, LENGTH_OF(JOBS)};

static bool same_label(const char *a, const char *b) {
    return a == b || g_str_equal(a, b);
}

static Series *find_series(const Family *family, const char *first, const char *second) {
    Series *series = family->series;
    while (series && !(same_label(series->values[0], first) && same_label(series->values[1], second)))
        series = series->next;
    return series;
}

static Series *add_series(Family *family, const char *first, const char *second) {
    static GMutex lock;
    g_mutex_lock(&lock);
    Series *series = find_series(family, first, second);
    if (!series) {
        series = g_new(Series, 1);
        *series = (Series){family->series, {first, second}};
        family->series = series;
    }
    g_mutex_unlock(&lock);
    return series;
}

static void observe(Family *family, const char *first, const char *second, double value) {
    Series *series = find_series(family, first, second);
    if (!series)
        series = add_series(family, first, second);
    int bucket = 0;
    while (bucket < family->bound_count && value > family->bounds[bucket])
        bucket++;
    series->buckets[bucket]++;
    series->sum += (unsigned long long)(value * SUM_UNITS);
}

void metrics_request(const char *route, const char *status, double seconds) {
    observe(&requests, route, status, 0);
    observe(&durations, route, "", seconds);
}

void metrics_error(const char *route, const char *code) {
    observe(&errors, route, code, 0);
}

void metrics_stage(Stage stage, double seconds) {
    static const char *const names[STAGE_COUNT] = {"receive", "decode", "queue", "compute", "store"};
    observe(&stages, names[stage], "", seconds);
}

void metrics_batch(const char *kind, const char *device, int jobs) {
    observe(&batches, kind, device, jobs);
}

static void write_series(GString *text, const Family *family, const Series *series) {
    g_autoptr(GString) labels = g_string_new(NULL);
    for (int i = 0; i < 2 && family->labels[i]; i++)
        g_string_append_printf(labels, "%s%s=\"%s\"", i ? "," : "", family->labels[i], series->values[i]);
    const char *name = family->name;
    unsigned long long count = 0;
    for (int i = 0; family->bounds && i < family->bound_count; i++) {
        count += series->buckets[i];
        g_string_append_printf(text, "%s_bucket{%s,le=\"%g\"} %llu\n", name, labels->str, family->bounds[i],
                               count);
    }
    count += series->buckets[family->bound_count];
    if (family->bounds) {
        g_string_append_printf(text, "%s_bucket{%s,le=\"+Inf\"} %llu\n", name, labels->str, count);
        g_string_append_printf(text, "%s_sum{%s} %.6f\n", name, labels->str, (double)series->sum / SUM_UNITS);
    }
    g_string_append_printf(text, "%s%s{%s} %llu\n", name, family->bounds ? "_count" : "", labels->str, count);
}

static void describe(GString *text, const char *name, const char *help, const char *type) {
    g_string_append_printf(text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void metrics_write(GString *text) {
    const Family *const families[] = {&requests, &errors, &durations, &stages, &batches};
    for (int i = 0; i < LENGTH_OF(families); i++) {
        describe(text, families[i]->name, families[i]->help, families[i]->bounds ? "histogram" : "counter");
        for (const Series *series = families[i]->series; series; series = series->next)
            write_series(text, families[i], series);
    }
}

void metrics_describe_gauge(GString *text, const char *name, const char *help) {
    describe(text, name, help, "gauge");
}
