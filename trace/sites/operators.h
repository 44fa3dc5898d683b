/* Follows PyTorch's operators, through the observers of its RecordFunction. */
#ifndef ERGI_TRACE_SITES_OPERATORS_H
#define ERGI_TRACE_SITES_OPERATORS_H

#include "base/text.h"
#include "sites/frames.h"

enum { ERGI_OPERATOR_NAME_BYTES = 96, ERGI_OPERATOR_INPUT_WORDS = 40 };

/* One that a thread is in. */
typedef struct {
    const void *record;
    ergi_position position;
    ergi_origin origin;
    bool is_backward;
    const void *backward_frame; /* the innermost that was there before the backward pass */
    char name[ERGI_OPERATOR_NAME_BYTES];
    size_t word_count;
    int64_t words[ERGI_OPERATOR_INPUT_WORDS]; /* of each tensor: its type, its rank, its sizes */
} ergi_operator;

/* Starts to follow them if PyTorch is loaded by now. One of an unknown version gets a notice. It
 * takes the loader's lock, and one thread at a time. */
void ergi_operators_attach(void);

bool ergi_operators_are_attached(void);

/* These two need that. Operators that start while none are observed are never known. */
void ergi_operators_observe(bool observes);
void ergi_operators_notice_profiler(void);

/* The calling thread's innermost, or NULL. */
const ergi_operator *ergi_operators_current(void);

/* That of the calling thread's next work. In the backward pass, it is the forward operator's. */
ergi_origin ergi_operators_origin(void);

void ergi_operator_spell_inputs(const ergi_operator *self, ergi_text *text);

#endif
