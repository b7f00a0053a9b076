#include "gpu/status.h"

#include <stdarg.h>
#include <stdio.h>

void problem_set(Problem *problem, Status status, const char *code, const char *format, ...) {
    problem->status = status;
    problem->code = code;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem->detail, sizeof problem->detail, format, arguments);
    va_end(arguments);
}
