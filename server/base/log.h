/* One line of JSON an event, on standard error. Never log a key, a password or pixels. */
#pragma once

#include <cjson/cJSON.h>

typedef enum { LOG_INFO, LOG_WARNING, LOG_ERROR } LogLevel;

/* `event` is a literal in snake_case that programs may match on. */
void log_message(LogLevel level, const char *event, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same in two steps, for events with fields of their own. log_finish frees the entry. */
cJSON *log_begin(LogLevel level, const char *event);
void log_finish(cJSON *entry);
