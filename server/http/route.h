/* The route table's types. api/generate.py fills it in from the OpenAPI description. */
#pragma once

#include <stdbool.h>

#include "gpu/status.h"

typedef struct Request Request;

/* What a key may do. SCOPE_OPEN routes need no key, and SCOPE_ANY routes take any. */
typedef enum {
    SCOPE_OPEN,
    SCOPE_ANY,
    SCOPE_IDENTIFY,
    SCOPE_VERIFY,
    SCOPE_SESSIONS,
    SCOPE_READ,
    SCOPE_ENROL,
    SCOPE_ADMIN,
    SCOPE_COUNT
} Scope;

typedef enum { PARAMETER_STRING, PARAMETER_INTEGER, PARAMETER_NUMBER, PARAMETER_BOOLEAN } ParameterType;

/* Lists of strings end with NULL. */
typedef struct {
    const char *name;
    ParameterType type;
    bool required;
    int most_uses;
    double minimum, maximum;
    const char *const *choices;
    const char *fallback;     /* the default, as a client would write it */
    const char *const *kinds; /* the session kinds that take it; NULL for all */
} Parameter;

typedef struct {
    const char *method, *path, *name;
    /* Sets the reply and returns STATUS_OK, or fills in the request's problem. */
    Status (*handle)(Request *request);
    Scope scope;
    const Parameter *parameters; /* ends with a NULL name */
} Route;
