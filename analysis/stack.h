/* The stacks of a recording's sites, frame by frame. */
#ifndef ANALYSIS_STACK_H
#define ANALYSIS_STACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Its texts are in the arena. */
typedef struct {
    const char *function; /* demangled and shortened; "" if it is unknown */
    const char *file;     /* of native code without debug information, its binary */
    int64_t line;         /* -1 if it is unknown */
    const char *source;   /* that line's text; "" if it was not recorded */
    bool is_library;      /* an installed package's, the toolkit's or generated code */
    bool is_framework;    /* one of those that stands between any program and its launches */
} stack_frame;

/* Outermost first. */
typedef struct {
    const stack_frame *frames;
    size_t count;
} call_stack;

/* In the arena. */
call_stack stack_parse(const char *text);

/* The innermost frame in the user's own code, or else outside the framework; or NULL. It passes
 * over the host function that nvcc makes for `kernel`, which is a short name. */
const stack_frame *stack_user_frame(call_stack stack, const char *kernel);

/* "FILE:LINE", or "FILE:FUNCTION" where the line is unknown. In the arena. */
const char *frame_location(const stack_frame *frame);

/* Its function, or else its file's name. */
const char *frame_name(const stack_frame *frame);

/* For people, as "train.py:50 in forward". In the arena. */
const char *frame_title(const stack_frame *frame);

#endif
