#include "server/base/log.h"

#include <glib.h>
#include <stdio.h>

#include "server/base/json.h"

cJSON *log_begin(LogLevel level, const char *event) {
    static const char *const levels[] = {
        [LOG_INFO] = "info", [LOG_WARNING] = "warning", [LOG_ERROR] = "error"};
    cJSON *entry = cJSON_CreateObject();
    json_add_time(entry, "time", g_get_real_time() / 1000);
    json_add_text(entry, "level", levels[level]);
    json_add_text(entry, "event", event);
    return entry;
}

void log_finish(cJSON *entry) {
    char *line = cJSON_PrintUnformatted(entry);
    fprintf(stderr, "%s\n", line);
    cJSON_free(line);
    cJSON_Delete(entry);
}

void log_message(LogLevel level, const char *event, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    cJSON *entry = log_begin(level, event);
    json_add_text(entry, "message", message);
    log_finish(entry);
}
