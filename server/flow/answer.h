/* A flow request's answer: what the query asks for, the memory that the job writes it to, and the reply. */
#pragma once

#include "models/flow/report.h"
#include "server/http/request.h"

typedef struct {
    const struct FlowFormat *format;
    FlowReport report; /* for the job */
    int width, height; /* of the frames */
    uint8_t *file;     /* room for the format's header, followed by the report's target */
} FlowAnswer;

Status flow_answer_prepare(Request *request, Image frame, FlowAnswer *answer);

/* Sets the reply once the job has run. A JSON reply also has the members of `fields`. */
Status flow_answer_reply(Request *request, const FlowAnswer *answer, cJSON *fields);
