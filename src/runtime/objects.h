/* The runtime's handles, as its own files see them. */
#ifndef ERGI_RUNTIME_OBJECTS_H
#define ERGI_RUNTIME_OBJECTS_H

#include "base/error.h"
#include "base/fork.h"
#include "compute/ops.h"
#include "model/parameter_type.h"
#include "runtime/history.h"
#include "runtime/timing.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct ergi_device_clock ergi_device_clock;

/* In each, `handle` is the back end's. */
struct erg_context {
    atomic_size_t references;
    unsigned generation;
    const ergi_compute_ops *ops;
    void *handle;
    void *native;
    erg_device *device;
    const ergi_compute_device *view;
    ergi_device_clock *clock;
    _Atomic(erg_queue *) own_queue; /* made on first use */
    pthread_mutex_t mutex;          /* guards the spare events */
    erg_event *spare_events;
    size_t spare_event_count;
};

struct erg_queue {
    erg_context *context;
    void *handle;
    atomic_size_t references;
    bool is_contexts_own; /* then the context's references count for it */
};

struct erg_event {
    erg_context *context;
    void *handle;
    double taken_at; /* before it was recorded */
    atomic_bool has_happened;
    erg_event *next_spare;
};

struct erg_buffer {
    erg_context *context;
    void *handle;
    atomic_size_t references;
    size_t bytes;
    bool is_borrowed;
};

struct erg_program {
    erg_context *context;
    void *handle;
    atomic_size_t references;
    erg_program_source source; /* a copy, if it is text; else all 0 */
};

typedef struct {
    bool is_set;
    erg_buffer *buffer; /* retained, or NULL */
} ergi_argument_slot;

struct erg_kernel {
    erg_context *context;
    void *handle;
    atomic_size_t references;
    erg_program *program;
    char *name;
    ERGI_ARRAY(ergi_argument_slot) arguments; /* all that a launch needs */
    size_t first_unset;
    char *symbol;
    bool has_types, is_probed;
    ERGI_ARRAY(ergi_parameter_type) types;
    ERGI_ARRAY(void *) set_constants;
    ergi_history history;
};

/* Fails for a NULL handle, and for one inherited through fork(). */
#define ERGI_REQUIRE_CONTEXT(context)                                                              \
    do {                                                                                           \
        ERGI_REQUIRE(context);                                                                     \
        ERGI_TRY(ergi_check_generation((context)->generation));                                    \
    } while (0)

#define ERGI_REQUIRE_HANDLE(object)                                                                \
    do {                                                                                           \
        ERGI_REQUIRE(object);                                                                      \
        ERGI_TRY(ergi_check_generation((object)->context->generation));                            \
    } while (0)

/* Drops a reference. True if it was the last, and this process may destroy the object. */
#define ERGI_DROP(object)                                                                          \
    ((object) && !ergi_is_inherited((object)->context->generation) && --(object)->references == 0)

static inline erg_context *ergi_context_retain(erg_context *context) {
    context->references++;
    return context;
}

/* Contexts that wrap the same native one can share their objects. */
static inline erg_status ergi_check_same_context(const erg_context *one, const erg_context *other,
                                                 const char *objects) {
    if (one == other || (one->native == other->native && one->device == other->device))
        return ERG_OK;
    return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "%s belong to different contexts", objects);
}

/* Checks that `given` suits the context, or takes the context's own queue for NULL. */
static inline erg_status ergi_choose_queue(erg_context *context, erg_queue *given,
                                           erg_queue **queue) {
    *queue = given;
    return given ? ergi_check_same_context(context, given->context, "the queue and the work")
                 : ergi_context_queue(context, queue);
}

/* A context around the one that the caller's native queue belongs to. */
erg_status ergi_context_borrow(erg_device *device, erg_framework framework, void *native_queue,
                               erg_context **context);

/* These leave the context's references alone. */
void ergi_queue_free(erg_queue *queue);
void ergi_event_free(erg_event *event);

/* An event that is yet to be recorded. */
erg_status ergi_event_take(erg_context *context, erg_event **event);

#endif
