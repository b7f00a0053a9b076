#include "server/http/query.h"

#include <glib.h>

static const Parameter *declared(const Request *request, const char *name) {
    for (const Parameter *parameter = request->route ? request->route->parameters : NULL;
         parameter && parameter->name; parameter++)
        if (g_str_equal(parameter->name, name))
            return parameter;
    return NULL;
}

const char *query_nth(const Request *request, const char *name, int index) {
    for (int i = 0; i < request->query_count; i++)
        if (g_str_equal(request->query[i].name, name) && index-- == 0)
            return request->query[i].value;
    return NULL;
}

bool query_given(const Request *request, const char *name) {
    return query_nth(request, name, 0) != NULL;
}

const char *query_text(const Request *request, const char *name) {
    const char *text = query_nth(request, name, 0);
    const Parameter *parameter = text ? NULL : declared(request, name);
    return parameter ? parameter->fallback : text;
}

int64_t query_integer(const Request *request, const char *name) {
    const char *text = query_text(request, name);
    return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

double query_number(const Request *request, const char *name) {
    const char *text = query_text(request, name);
    return text ? g_ascii_strtod(text, NULL) : 0;
}

/* A bare name, as in ?overlay, says yes. Python's clients send "True". */
static bool says_yes(const char *text) {
    return !text[0] || g_str_equal(text, "1") || g_ascii_strcasecmp(text, "true") == 0;
}

static bool says_no(const char *text) {
    return g_str_equal(text, "0") || g_ascii_strcasecmp(text, "false") == 0;
}

bool query_boolean(const Request *request, const char *name) {
    const char *text = query_text(request, name);
    return text && says_yes(text);
}

int query_choice(const Request *request, const char *name) {
    const Parameter *parameter = declared(request, name);
    const char *text = query_text(request, name);
    for (int i = 0; text && parameter && parameter->choices && parameter->choices[i]; i++)
        if (g_str_equal(parameter->choices[i], text))
            return i;
    return -1;
}

bool query_parse_numbers(const char *text, double *numbers, int count) {
    for (int i = 0; i < count; i++) {
        char *end;
        numbers[i] = g_ascii_strtod(text, &end);
        if (end == text || !isfinite(numbers[i]) || *end != (i + 1 < count ? ',' : '\0'))
            return false;
        text = end + 1;
    }
    return true;
}

static bool is_valid(const Parameter *parameter, const char *text) {
    double number;
    if (parameter->choices)
        return g_strv_contains(parameter->choices, text);
    if (parameter->type == PARAMETER_BOOLEAN)
        return says_yes(text) || says_no(text);
    if (parameter->type == PARAMETER_STRING)
        return true;
    if (parameter->type == PARAMETER_INTEGER &&
        !g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, NULL, NULL))
        return false;
    return query_parse_numbers(text, &number, 1) && number >= parameter->minimum &&
           number <= parameter->maximum;
}

static const char *expectation(Request *request, const Parameter *parameter) {
    if (parameter->choices)
        return request_printf(request, "one of %s",
                              (char *)request_keep(request, g_strjoinv(", ", (char **)parameter->choices)));
    if (parameter->type == PARAMETER_BOOLEAN)
        return "true or false";
    const char *noun = parameter->type == PARAMETER_INTEGER ? "a whole number" : "a number";
    if (isinf(parameter->minimum) && isinf(parameter->maximum))
        return noun;
    if (isinf(parameter->maximum))
        return request_printf(request, "%s of at least %.16g", noun, parameter->minimum);
    return request_printf(request, "%s from %.16g to %.16g", noun, parameter->minimum, parameter->maximum);
}

static Status refuse_unknown(Request *request, const char *name) {
    g_autoptr(GString) known = g_string_new(NULL);
    for (const Parameter *parameter = request->route->parameters; parameter->name; parameter++)
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", parameter->name);
    return REFUSE(request, STATUS_INVALID, "unknown_parameter",
                  "Unknown parameter \"%.60s\". This route takes %s.", name,
                  known->len ? known->str : "none");
}

Status query_check(Request *request) {
    for (const Field *field = request->query; field < request->query + request->query_count; field++) {
        const Parameter *parameter = declared(request, field->name);
        if (!parameter)
            return refuse_unknown(request, field->name);
        if (!is_valid(parameter, field->value))
            return REFUSE(request, STATUS_INVALID, "bad_parameter", "%s must be %s, not \"%.60s\".",
                          field->name, expectation(request, parameter), field->value);
    }
    for (const Parameter *parameter = request->route->parameters; parameter->name; parameter++) {
        if (parameter->required && !query_given(request, parameter->name))
            return REFUSE(request, STATUS_INVALID, "missing_parameter", "The parameter %s is required.",
                          parameter->name);
        if (query_nth(request, parameter->name, parameter->most_uses))
            return REFUSE(request, STATUS_INVALID, "bad_parameter", "%s may be given at most %d time%s.",
                          parameter->name, parameter->most_uses, parameter->most_uses == 1 ? "" : "s");
    }
    return STATUS_OK;
}

Status query_check_kind(Request *request, const char *kind) {
    for (int i = 0; i < request->query_count; i++) {
        const Parameter *parameter = declared(request, request->query[i].name);
        if (parameter && parameter->kinds && !g_strv_contains(parameter->kinds, kind))
            return REFUSE(request, STATUS_INVALID, "unknown_parameter",
                          "The parameter %s is for %s sessions, and this is a %s session.", parameter->name,
                          parameter->kinds[0], kind);
    }
    return STATUS_OK;
}
