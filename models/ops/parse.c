/* The text of a chain: operators between commas, each with arguments after colons, by position or by name. */
#include <glib.h>

#include "models/ops/chain.h"

const Operator *operator_at(int index) {
    static const Operator *const groups[] = {POINT_OPERATORS, MEASURE_OPERATORS, FILTER_OPERATORS,
                                             SCAN_OPERATORS,  ALGEBRA_OPERATORS, GEOMETRY_OPERATORS};
    for (int group = 0; group < LENGTH_OF(groups); group++)
        for (const Operator *op = groups[group]; op->name; op++)
            if (index-- == 0)
                return op;
    return NULL;
}

static const Operator *operator_named(const char *name) {
    static GHashTable *by_name;
    if (g_once_init_enter(&by_name)) {
        GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);
        for (int i = 0; operator_at(i); i++)
            g_hash_table_insert(table, (void *)operator_at(i)->name, (void *)operator_at(i));
        g_hash_table_insert(table, "grey", g_hash_table_lookup(table, "gray"));
        g_hash_table_insert(table, "equalise", g_hash_table_lookup(table, "equalize"));
        g_once_init_leave(&by_name, table);
    }
    return g_hash_table_lookup(by_name, name);
}

static Status parse_choice(const char *text, Step *step, int index, Problem *problem) {
    const Argument *argument = &step->op->arguments[index];
    for (int i = 0; argument->choices[i]; i++) {
        step->values[index] = i;
        if (g_str_equal(text, argument->choices[i]))
            return STATUS_OK;
    }
    g_autofree char *list = g_strjoinv(", ", (char **)argument->choices);
    return REFUSE_STEP(problem, step, "takes as its %s one of %s, not '%.40s'.", argument->name, list, text);
}

static Status parse_value(const char *text, Step *step, int index, Problem *problem) {
    static const char *const nouns[] = {[ARGUMENT_NUMBER] = "a number",
                                        [ARGUMENT_INTEGER] = "a whole number",
                                        [ARGUMENT_ODD] = "an odd number",
                                        [ARGUMENT_OPERAND] = "b (the second image) or a number"};
    const Argument *argument = &step->op->arguments[index];
    const ArgumentKind kind = argument->kind;
    if (kind == ARGUMENT_CHOICE)
        return parse_choice(text, step, index, problem);
    if (kind == ARGUMENT_OPERAND && g_str_equal(text, "b")) {
        step->with_second = true;
        step->values[index] = 0;
        return STATUS_OK;
    }
    char *end;
    const double value = step->values[index] = g_ascii_strtod(text, &end);
    if (*end || !(value >= argument->low && value <= argument->high) ||
        (kind == ARGUMENT_INTEGER && value != floor(value)) || (kind == ARGUMENT_ODD && fmod(value, 2) != 1))
        return REFUSE_STEP(problem, step, "takes as its %s %s from %g to %g, not '%.40s'.", argument->name,
                           nouns[kind], argument->low, argument->high, text);
    return STATUS_OK;
}

/* `given` has a bit for each argument that has been read. An empty value keeps the default. */
static Status parse_argument(char *text, int position, Step *step, unsigned *given, Problem *problem) {
    const int count = operator_argument_count(step->op);
    const char *name = strchr(text, '=') ? strsep(&text, "=") : NULL;
    int index = name ? 0 : position;
    while (name && index < count && !g_str_equal(name, step->op->arguments[index].name))
        index++;
    if (index >= count)
        return name ? REFUSE_STEP(problem, step, "has no argument '%.40s'. GET /v1/operators lists them.",
                                  name)
                    : REFUSE_STEP(problem, step, "takes at most %d argument(s).", count);
    if (!text || !*text)
        return STATUS_OK;
    if (*given >> index & 1)
        return REFUSE_STEP(problem, step, "has been given its %s twice.", step->op->arguments[index].name);
    *given |= 1U << index;
    return parse_value(text, step, index, problem);
}

static Status parse_step(char *text, Step *step, Problem *problem) {
    const char *name = strsep(&text, ":");
    const Operator *op = operator_named(name);
    if (!op)
        return FAIL(problem, STATUS_INVALID, "bad_operator",
                    "There is no operator '%.40s'. GET /v1/operators lists them.", name);
    *step = (Step){op, .with_second = op->needs_second};
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        step->values[i] = op->arguments[i].fallback;
    unsigned given = 0;
    for (int position = 0; text; position++)
        TRY(parse_argument(strsep(&text, ":"), position, step, &given, problem));
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        if (step->values[i] == REQUIRED)
            return REFUSE_STEP(problem, step, "needs its %s, as in %s.", op->arguments[i].name, op->example);
    return STATUS_OK;
}

Status chain_parse(const char *text, Chain *chain, Problem *problem) {
    char copy[MOST_CHAIN_BYTES + 1];
    if (g_strlcpy(copy, text, sizeof copy) >= sizeof copy)
        return FAIL(problem, STATUS_INVALID, "chain_too_long", "A chain has at most %d characters.",
                    MOST_CHAIN_BYTES);
    chain->count = 0;
    chain->with_second = false;
    for (char *rest = *copy ? copy : NULL; rest; chain->count++) {
        if (chain->count == MOST_CHAIN_STEPS)
            return FAIL(problem, STATUS_INVALID, "chain_too_long", "A chain has at most %d operators.",
                        MOST_CHAIN_STEPS);
        Step *step = &chain->steps[chain->count];
        TRY(parse_step(strsep(&rest, ","), step, problem));
        if (rest && step->op->yields == YIELDS_NUMBERS)
            return REFUSE_STEP(problem, step, "yields numbers, so it must come last.");
        chain->with_second |= step->with_second;
    }
    return STATUS_OK;
}
