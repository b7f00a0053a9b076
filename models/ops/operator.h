/* An image operator's descriptor. It alone drives parsing, validation, the listing, the reference page, the
 * agreement test and the benchmark, so a new operator is a kernel and one of these. */
#pragma once

#include "gpu/kernels/ops/instruction.h"
#include "gpu/stream.h"
#include "models/ops/movement.h"
#include "models/register/matrix.h"

enum { MOST_ARGUMENTS = 12, MOST_CHAIN_STEPS = 32 };

typedef enum {
    ARGUMENT_NUMBER,
    ARGUMENT_INTEGER,
    ARGUMENT_ODD,
    ARGUMENT_CHOICE, /* its value is the index in `choices` */
    ARGUMENT_OPERAND /* a number, or `b` for the second image */
} ArgumentKind;

/* Defaults that are no value: the client must give one, or the operator works it out. */
#define REQUIRED INFINITY
#define AUTOMATIC NAN
#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    const char *name;
    ArgumentKind kind;
    double low, high, fallback;
    const char *help;
    const char *const *choices;
} Argument;

/* What an operator takes, if not everything. */
typedef enum { TAKES_ANY, TAKES_COLOUR, TAKES_PLANE, TAKES_GREY8 } Takes;

typedef enum {
    YIELDS_IMAGE,  /* in which things are where `to_source` says */
    YIELDS_ARRAY,  /* an image whose pixels are not places in the source */
    YIELDS_NUMBERS /* doubles: `target.height` rows of them, one row for each of the source's channels */
} Yields;

typedef struct Operator Operator;

/* One use of an operator. */
typedef struct {
    const Operator *op;
    double values[MOST_ARGUMENTS];
    bool with_second;
    Image source, second, target; /* planning leaves `data` unset */
    bool has_alpha;               /* of the target */
    Matrix to_source;
    double seconds; /* roughly, on one CPU core */
} Step;

struct Operator {
    const char *name, *help;
    const char *example; /* valid for any image that it takes, of 32 x 32 or more */
    Takes takes;
    Yields yields;
    Movement movement;
    double nanoseconds; /* for each sample, roughly, on one CPU core */
    int scratch_bytes;  /* for each sample */
    bool inexact;       /* the back ends' libraries round differently */
    bool needs_second;  /* whatever its arguments */
    int variant;        /* tells apart the operators that share functions */

    /* Optional. The step starts with a target like its source. Changes what differs, or refuses. */
    Status (*plan)(Step *step, Problem *problem);
    /* A point-wise operator has `instruct`, and any other has `run`. */
    void (*instruct)(const Step *step, Instruction *instruction);
    void (*run)(GpuStream *stream, const Step *step);
    /* For YIELDS_NUMBERS: the names of a row's doubles, or with one name, of the whole row. */
    const char *const *fields;

    Argument arguments[MOST_ARGUMENTS];
};

/* Each ends with an operator that has no name. */
extern const Operator POINT_OPERATORS[], FILTER_OPERATORS[], MEASURE_OPERATORS[], SCAN_OPERATORS[],
    ALGEBRA_OPERATORS[], GEOMETRY_OPERATORS[];

/* Operator number `index`, or NULL after the last. */
const Operator *operator_at(int index);

static inline int operator_argument_count(const Operator *op) {
    int count = 0;
    while (count < MOST_ARGUMENTS && op->arguments[count].name)
        count++;
    return count;
}

static inline size_t image_samples(Image image) {
    return image_pixels(image) * (size_t)image.channels;
}

static inline int step_integer(const Step *step, int index) {
    return (int)step->values[index];
}

static inline double step_value_or(const Step *step, int index, double automatic) {
    return isnan(step->values[index]) ? automatic : step->values[index];
}

/* The plan of an operator that yields floats. */
static inline Status step_plan_floats(Step *step, Problem *problem) {
    step->target.depth = DEPTH_F32;
    return STATUS_OK;
}

static inline const char *depth_name(Depth depth) {
    return (const char *[]){"u8", "u16", "f32"}[depth];
}

#define REFUSE_STEP(problem, step, format, ...) \
    FAIL(problem, STATUS_INVALID, "bad_operator", "%s " format, (step)->op->name, ##__VA_ARGS__)
