/* A request's query. Values have been checked against the OpenAPI description, and an absent parameter has
 * its default from there, so reading one cannot fail. With neither value nor default, text is NULL, a number
 * is 0 and a choice is -1. Naming a parameter that the route does not declare reads as absent. */
#pragma once

#include "server/http/request.h"

bool query_given(const Request *request, const char *name);
const char *query_text(const Request *request, const char *name);
int64_t query_integer(const Request *request, const char *name);
double query_number(const Request *request, const char *name);
bool query_boolean(const Request *request, const char *name);

/* The value's index in the parameter's `enum`. */
int query_choice(const Request *request, const char *name);

/* Use number `index` of a repeated parameter, or NULL after the last. */
const char *query_nth(const Request *request, const char *name, int index);

/* Reads exactly `count` finite numbers separated by commas. */
bool query_parse_numbers(const char *text, double *numbers, int count);

/* Refuses parameters that belong to another kind of session. */
Status query_check_kind(Request *request, const char *kind);

/* For the router: checks request->query against the route. */
Status query_check(Request *request);
