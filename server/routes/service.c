/* Health, metrics and the server's description of itself. */
#include <microhttpd.h>
#include <unistd.h>

#include "generated/api.h"
#include "server/base/config.h"
#include "server/base/feature.h"
#include "server/base/lifecycle.h"
#include "server/base/limits.h"
#include "server/base/metrics.h"
#include "server/http/connections.h"
#include "server/http/exchange.h"
#include "server/http/reply.h"
#include "server/queue/queue.h"
#include "server/sessions/cache.h"
#include "server/store/store.h"

Status route_get_live(Request *request) {
    return reply_bytes(request, MHD_HTTP_OK, "application/json", BYTES_LITERAL("{\"status\":\"live\"}"));
}

Status route_get_ready(Request *request) {
    if (lifecycle_stopping())
        return REFUSE(request, STATUS_BUSY, "stopping", "The server is stopping. Send requests to another.");
    if (store_check(&request->pool) != STATUS_OK)
        return REFUSE(request, STATUS_BUSY, "store_unavailable", "Redis does not answer.");
    return reply_bytes(request, MHD_HTTP_OK, "application/json", BYTES_LITERAL("{\"status\":\"ready\"}"));
}

Status route_get_openapi(Request *request) {
    return reply_bytes(request, MHD_HTTP_OK, "application/json", bytes_of_text(API_OPENAPI_JSON));
}

static void add_limits(cJSON *limits, const GpuDevice *device) {
    json_add_integer(limits, "body_bytes", (int64_t)config.max_body_mb * MEGABYTE);
    json_add_integer(limits, "pixels", (int64_t)config.max_megapixels * 1000000);
    json_add_integer(limits, "image_side", MOST_IMAGE_SIDE);
    json_add_integer(limits, "bands", MOST_BANDS);
    json_add_integer(limits, "parts", MOST_PARTS);
    json_add_integer(limits, "json_depth", MOST_JSON_DEPTH);
    json_add_integer(limits, "json_values", MOST_JSON_VALUES);
    json_add_integer(limits, "targets", MOST_TARGETS);
    json_add_integer(limits, "sessions", config.max_sessions);
    json_add_integer(limits, "connections", config.max_connections);
    json_add_integer(limits, "requests", config.max_requests);
    json_add_integer(limits, "queued_bytes", (int64_t)config.max_queued_mb * MEGABYTE);
    json_add_integer(limits, "device_bytes", (int64_t)device->most_bytes);
}

Status route_get_info(Request *request) {
    cJSON *reply = reply_object(request);
    json_add_text(reply, "version", SIGHTD_VERSION);
    json_add_text(reply, "device", request->device->backend->name);
    json_add_text(reply, "device_name", request->device->description.name);
    const char *decoder = request->device->description.jpeg_decoder;
    json_add_text(reply, "jpeg_decoder", decoder ? decoder : "libjpeg-turbo");
    cJSON *features = json_add_array(reply, "features");
    for (const Feature *feature = feature_list(); feature; feature = feature->next)
        if (!feature->available || feature->available())
            json_add_text(features, NULL, feature->name);
    add_limits(json_add_object(reply, "limits"), request->device);
    return reply_json(request, MHD_HTTP_OK, reply);
}

static void write_gauge(GString *text, const char *name, const char *help, size_t value) {
    metrics_describe_gauge(text, name, help);
    g_string_append_printf(text, "%s %zu\n", name, value);
}

static void write_device_gauge(GString *text, const char *name, const char *help,
                               size_t (*read)(const GpuDevice *)) {
    metrics_describe_gauge(text, name, help);
    for (DeviceKind kind = 0; kind < DEVICE_KINDS; kind++) {
        const GpuDevice *device = queue_device(kind);
        if (device)
            g_string_append_printf(text, "%s{device=\"%s\"} %zu\n", name, device->backend->name,
                                   read(device));
    }
}

static size_t allocated_bytes(const GpuDevice *device) {
    return device->allocated_bytes;
}

static size_t resident_bytes(void) {
    g_autofree char *sizes = NULL; /* in pages: the whole, then what is resident */
    if (!g_file_get_contents("/proc/self/statm", &sizes, NULL, NULL))
        return 0;
    return g_ascii_strtoull(sizes + strcspn(sizes, " "), NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

Status route_get_metrics(Request *request) {
    GString *text = g_string_new(NULL);
    metrics_write(text);
    write_gauge(text, "process_resident_memory_bytes", "Host memory in use.", resident_bytes());
    write_gauge(text, "sightd_connections", "Open connections.", (size_t)connections_open());
    write_gauge(text, "sightd_requests_in_progress", "Requests whose route is running.",
                (size_t)exchanges_working());
    write_gauge(text, "sightd_request_memory_bytes", "Memory that requests hold.", budget_in_use());
    write_device_gauge(text, "sightd_queue_depth", "Jobs waiting for a worker.", queue_depth);
    write_device_gauge(text, "sightd_device_memory_bytes", "Device memory in use.", allocated_bytes);
    write_device_gauge(text, "sightd_cached_sessions", "Sessions resting in device memory.", cache_sessions);
    write_device_gauge(text, "sightd_cached_session_bytes", "The memory of those sessions.", cache_bytes);
    return reply_bytes(request, MHD_HTTP_OK, "text/plain; version=0.0.4",
                       bytes_of_text(request_keep(request, g_string_free(text, false))));
}
