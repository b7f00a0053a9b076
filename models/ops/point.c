/* The operators whose result at a pixel depends on that pixel alone. */
#include "models/ops/fuse.h"

static Status plan_operand(Step *step, Problem *problem) {
    const Image a = step->source, b = step->second;
    if (step->with_second &&
        (a.width != b.width || a.height != b.height || a.channels != b.channels || a.depth != b.depth))
        return REFUSE_STEP(problem, step,
                           "needs two images alike, but gets %d x %d x %d %s, and b is %d x %d x %d %s.",
                           a.width, a.height, a.channels, depth_name(a.depth), b.width, b.height, b.channels,
                           depth_name(b.depth));
    return STATUS_OK;
}

static Status plan_comparison(Step *step, Problem *problem) {
    step->target.depth = DEPTH_U8;
    return plan_operand(step, problem);
}

static Status plan_convert(Step *step, Problem *problem) {
    step->target.depth = (Depth)step_integer(step, 0);
    return STATUS_OK;
}

static Status plan_colour(Step *step, Problem *problem) {
    const int channels = step->source.channels;
    if (channels == 2 || channels > 4)
        return REFUSE_STEP(problem, step, "needs 1, 3 or 4 channels, but gets %d. Use channel instead.",
                           channels);
    step->target.channels = step->op->variant == POINT_GREY ? 1 : 3;
    return step->op->variant == POINT_XYY ? step_plan_floats(step, problem) : STATUS_OK;
}

static void instruct_operand(const Step *step, Instruction *instruction) {
    instruction->operand = (float)step->values[0];
}

static void instruct_scaled(const Step *step, Instruction *instruction) {
    instruction->operand = (float)step->values[0];
    instruction->scale = (float)step->values[1];
}

static void instruct_bitwise(const Step *step, Instruction *instruction) {
    const float operand = (float)step->values[0];
    instruction->operand = instruction->from == DEPTH_F32
                               ? operand
                               : (float)whole_of_float(operand, depth_top(instruction->from));
}

static void instruct_power(const Step *step, Instruction *instruction) {
    const float exponent = instruction->operand = (float)step->values[0];
    instruction->code = exponent == 2 ? POINT_SQUARE : exponent == 0.5F ? POINT_ROOT : POINT_POWER;
}

static void instruct_convert(const Step *step, Instruction *instruction) {
    instruction->scale =
        (float)step_value_or(step, 1, (double)depth_top(instruction->to) / depth_top(instruction->from));
    instruction->operand = (float)step->values[2];
}

static void instruct_threshold(const Step *step, Instruction *instruction) {
    instruction->code = (PointCode)(POINT_BINARY + step_integer(step, 1));
    instruction->operand = (float)(instruction->from == DEPTH_F32 ? step->values[0] : floor(step->values[0]));
    instruction->scale = (float)step_value_or(step, 2, depth_top(instruction->from));
}

static void instruct_colour(const Step *step, Instruction *instruction) {
    if (instruction->channels == 1)
        instruction->code = POINT_ADD; /* of zero: it is grey already */
}

#define OPERAND \
    { "operand", ARGUMENT_OPERAND, -1e30, 1e30, REQUIRED, "A number, or `b` for the second image." }
#define SCALE \
    { "scale", ARGUMENT_NUMBER, -1e30, 1e30, 1, "Multiplies the result before it is rounded." }

#define WITH_OPERAND(label, code, planner, instructor, sample, text) \
    { \
        label, text, label ":" sample, .nanoseconds = 0.3, .variant = (code), .plan = (planner), \
                                       .instruct = (instructor), .arguments = { \
                                           OPERAND \
                                       } \
    }
#define ARITHMETIC(label, code, text) WITH_OPERAND(label, code, plan_operand, instruct_operand, "b", text)
#define BITWISE(label, code, text) WITH_OPERAND(label, code, plan_operand, instruct_bitwise, "b", text)
#define COMPARISON(label, code, relation) \
    WITH_OPERAND(label, code, plan_comparison, instruct_operand, "b", \
                 "An 8-bit mask: 255 where the sample " relation " the operand, and 0 elsewhere.")

const Operator POINT_OPERATORS[] = {
    ARITHMETIC("add", POINT_ADD, "Adds the operand."),
    ARITHMETIC("subtract", POINT_SUBTRACT, "Subtracts the operand."),
    {"multiply", "Multiplies by the operand.", "multiply:b:0.004", .nanoseconds = 0.3,
     .variant = POINT_MULTIPLY, .plan = plan_operand, .instruct = instruct_scaled,
     .arguments = {OPERAND, SCALE}},
    {"divide", "Divides by the operand. An integer sample divided by zero is zero.", "divide:b:64",
     .nanoseconds = 0.4, .variant = POINT_DIVIDE, .plan = plan_operand, .instruct = instruct_scaled,
     .arguments = {OPERAND, SCALE}},
    ARITHMETIC("absdiff", POINT_DIFFERENCE, "The absolute difference from the operand."),
    ARITHMETIC("min", POINT_MIN, "The lesser of the sample and the operand."),
    ARITHMETIC("max", POINT_MAX, "The greater of the sample and the operand."),
    BITWISE("and", POINT_AND, "Bitwise and. Floats are taken as bit patterns."),
    BITWISE("or", POINT_OR, "Bitwise or."),
    BITWISE("xor", POINT_XOR, "Bitwise exclusive or."),
    {"not", "Inverts every bit.", "not", .nanoseconds = 0.3, .variant = POINT_NOT,
     .instruct = instruct_operand},
    COMPARISON("eq", POINT_EQ, "equals"),
    COMPARISON("ne", POINT_NE, "differs from"),
    COMPARISON("gt", POINT_GT, "is above"),
    COMPARISON("ge", POINT_GE, "is at least"),
    COMPARISON("lt", POINT_LT, "is below"),
    COMPARISON("le", POINT_LE, "is at most"),
    {"power", "Raises each sample to a power, in the same depth.", "power:0.8", .nanoseconds = 1.5,
     .instruct = instruct_power,
     .arguments = {{"exponent", ARGUMENT_NUMBER, -64, 64, REQUIRED, "The power."}}},
    {"log", "The natural logarithm, as floats.", "log", .nanoseconds = 1, .variant = POINT_LOG,
     .plan = step_plan_floats, .instruct = instruct_operand},
    {"exp", "The exponential, as floats.", "exp", .nanoseconds = 1, .variant = POINT_EXP,
     .plan = step_plan_floats, .instruct = instruct_operand},
    {"convert", "Changes the depth: scale x sample + offset, rounded and saturated.", "convert:f32",
     .nanoseconds = 0.4, .variant = POINT_CONVERT, .plan = plan_convert, .instruct = instruct_convert,
     .arguments = {{"depth", ARGUMENT_CHOICE, 0, 0, REQUIRED, "Of the result.", CHOICES("u8", "u16", "f32")},
                   {"scale", ARGUMENT_NUMBER, -1e30, 1e30, AUTOMATIC,
                    "By default white stays white: 255, 65535 or 1."},
                   {"offset", ARGUMENT_NUMBER, -1e30, 1e30, 0, "Added after scaling."}}},
    {"threshold", "Treats samples above a level one way, and the rest another.", "threshold:100",
     .nanoseconds = 0.3, .instruct = instruct_threshold,
     .arguments = {{"level", ARGUMENT_NUMBER, -1e30, 1e30, REQUIRED, "In the image's units."},
                   THRESHOLD_MODE,
                   {"value", ARGUMENT_NUMBER, -1e30, 1e30, AUTOMATIC,
                    "What the binary modes write. By default, white."}}},
    {"gray", "BT.601 luma. Drops alpha, and leaves a grey image as it is. Also spelt `grey`.", "gray",
     .nanoseconds = 0.3, .variant = POINT_GREY, .plan = plan_colour, .instruct = instruct_colour},
    {"hsv", "Hue, saturation and value. A turn of hue is 180 in 8 bits, 36000 in 16, and 360 in floats.",
     "hsv", TAKES_COLOUR, .nanoseconds = 1, .variant = POINT_HSV, .plan = plan_colour,
     .instruct = instruct_colour},
    {"xyy", "CIE chromaticity x and y and luminance Y (white is 1), as floats, from linear Rec. 709 RGB.",
     "xyy", TAKES_COLOUR, .nanoseconds = 1, .variant = POINT_XYY, .plan = plan_colour,
     .instruct = instruct_colour},
    {0}};
