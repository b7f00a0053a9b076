/* The web page's files, which clients/web/rules.mk builds into the binary. */
#pragma once

typedef struct {
    const char *name, *content_type, *text;
} WebFile;

/* Ends with a file that has no name. */
extern const WebFile WEB_FILES[];
