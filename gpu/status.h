/* How every layer reports failure: a kind, a stable code and a sentence for the person who must act on it. */
#pragma once

typedef enum {
    STATUS_OK,
    STATUS_INVALID,      /* a bad option or body */
    STATUS_UNAUTHORIZED, /* no key, or an unknown one */
    STATUS_FORBIDDEN,    /* a known caller who may not do this */
    STATUS_NOT_FOUND,
    STATUS_WRONG_METHOD,
    STATUS_CONFLICT,     /* the stored state does not allow it */
    STATUS_PRECONDITION, /* a conditional request whose condition failed */
    STATUS_TOO_LARGE,
    STATUS_UNSUPPORTED, /* an image format that is not read */
    STATUS_NO_ANSWER,   /* valid input that has no answer */
    STATUS_BUSY,        /* overload: the same request may succeed later */
    STATUS_UNAVAILABLE, /* something that the request needs is down */
    STATUS_NO_MEMORY,
    STATUS_FAULT, /* a defect or a broken device */
    STATUS_COUNT
} Status;

enum { PROBLEM_DETAIL_BYTES = 400 };

typedef struct {
    Status status;
    const char *code;                  /* a literal in snake_case that programs may match on */
    char detail[PROBLEM_DETAIL_BYTES]; /* names the cause and the remedy */
} Problem;

void problem_set(Problem *problem, Status status, const char *code, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Fills in `problem` and yields `status`. A macro, so that analysers see that the result is a failure. */
#define FAIL(problem, status, code, ...) (problem_set(problem, status, code, __VA_ARGS__), (status))

#define FAIL_NO_MEMORY(problem) \
    FAIL(problem, STATUS_NO_MEMORY, "out_of_memory", \
         "The server has no memory free for this request. Retry, or send a smaller one.")

/* Returns from the calling function if `call` fails. */
#define TRY(call) \
    do { \
        const Status try_status_ = (call); \
        if (try_status_ != STATUS_OK) \
            return try_status_; \
    } while (0)

#define LENGTH_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
