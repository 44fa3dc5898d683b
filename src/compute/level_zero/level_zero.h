/* What the files of the Level Zero back end share. */
#ifndef ERGI_COMPUTE_LEVEL_ZERO_H
#define ERGI_COMPUTE_LEVEL_ZERO_H

#include "base/error.h"
#include "compute/ops.h"
#include "vendor/level_zero.h"

#include <pthread.h>
#include <stdlib.h>

extern const ergi_compute_backend ergi_level_zero_backend;
extern const ergi_compute_ops ergi_level_zero_ops;

/* One recording: a driver's event, and the timestamp that the device writes before it signals. */
typedef struct ergi_ze_mark ergi_ze_mark;
typedef struct ergi_ze_mark_block ergi_ze_mark_block;
typedef struct ergi_ze_queue ergi_ze_queue;

typedef struct {
    ergi_ze_context native;
    ergi_ze_device device;
    ergi_ze_device_compute_properties limits;
    uint64_t max_allocation_bytes;
    uint32_t queue_group;
    size_t max_pattern_bytes;
    double tick_seconds;
    unsigned tick_bits;

    pthread_mutex_t queues_lock; /* taken before a queue's own */
    ERGI_ARRAY(ergi_ze_queue *) queues;
    uint64_t queues_made;
    _Atomic bool has_stuck_queue; /* one that was destroyed without finishing */

    pthread_mutex_t marks_lock; /* taken last */
    ergi_ze_mark_block *mark_blocks;
    ergi_ze_mark *free_marks;
} ergi_ze_state;

struct ergi_ze_queue {
    ergi_ze_state *context;
    ergi_ze_list list;
    uint64_t number; /* unlike its address, never used again */
    bool urgent;
    pthread_mutex_t lock; /* a command list takes one thread at a time */
    uint64_t submitted;   /* commands */
    uint64_t finished;
    bool lacks_barrier; /* after the last command */
    bool is_shared;     /* the caller has the list, and may have added commands of its own */
};

/* Most of these fill ergi_compute_ops, where `handle` is the object that they work on. */

/* command.c */

/* Every command goes between these two, and is left out if the first fails. The second takes the
 * status so far, and makes later commands, and `signal` unless that is NULL, wait for it. */
erg_status ergi_ze_command_begin(ergi_ze_queue *queue);
erg_status ergi_ze_command_end(ergi_ze_queue *queue, erg_status appended, ergi_ze_event signal);

/* queue.c */
erg_status ergi_ze_queue_create(void *handle, bool urgent, void **created);
void ergi_ze_queue_destroy(void *handle);
void *ergi_ze_queue_native(void *handle);
erg_status ergi_ze_queue_finish(void *handle);

/* Level Zero frees at once what queued work still uses, so destructors wait for every queue. False
 * if that failed: a leak is then the lesser harm. */
bool ergi_ze_drain(ergi_ze_state *context);

/* mark.c */

/* Has the queue signal a new mark, after writing its timestamp if `timed`. */
erg_status ergi_ze_mark_submit(ergi_ze_queue *queue, bool timed, ergi_ze_mark **submitted);
/* ERG_ERROR_NOT_READY until it has happened. */
erg_status ergi_ze_mark_query(ergi_ze_state *context, ergi_ze_mark *mark);
erg_status ergi_ze_mark_wait(ergi_ze_state *context, ergi_ze_mark *mark);
/* Of a timed mark that has happened. `not_before` is the last time that it was seen pending. */
uint64_t ergi_ze_mark_ticks(ergi_ze_state *context, const ergi_ze_mark *mark, double *not_before);
/* Accepts NULL. The mark is used again once it has happened. */
void ergi_ze_mark_release(ergi_ze_state *context, ergi_ze_mark *mark);
void ergi_ze_marks_destroy(ergi_ze_state *context);

/* event.c */
erg_status ergi_ze_event_create(void *context, void **created);
void ergi_ze_event_destroy(void *context, void *handle);
erg_status ergi_ze_event_record(void *queue_handle, void *handle);
erg_status ergi_ze_event_query(void *context, void *handle);
erg_status ergi_ze_event_wait(void *context, void *handle);
erg_status ergi_ze_event_elapsed(void *handle, void *start_handle, void *end_handle,
                                 double *seconds);

/* memory.c */
erg_status ergi_ze_buffer_create(void *handle, size_t bytes, void **buffer);
erg_status ergi_ze_buffer_check(void *handle, void *buffer, size_t bytes);
erg_status ergi_ze_pinned_alloc(void *handle, size_t bytes, void **memory);
void ergi_ze_free(void *handle, void *memory);
erg_status ergi_ze_write(void *queue, void *buffer, size_t offset, const void *source,
                         size_t bytes);
erg_status ergi_ze_read(void *queue, void *buffer, size_t offset, void *destination, size_t bytes);
erg_status ergi_ze_copy(void *queue, void *destination, size_t destination_offset, void *source,
                        size_t source_offset, size_t bytes);
erg_status ergi_ze_fill(void *handle, void *buffer, size_t offset, const void *pattern,
                        size_t pattern_bytes, size_t bytes);

/* program.c */
typedef struct {
    ergi_ze_state *context;
    ergi_ze_module module;
    ergi_ze_handles kernel_names; /* the module's own strings */
    uint32_t *spirv;              /* NULL for a native module */
    size_t spirv_words;
    _Atomic bool has_stuck_kernel; /* one that could not be destroyed */
} ergi_ze_program;

erg_status ergi_ze_program_create(void *context, const erg_program_source *source, void **created,
                                  ergi_binary *binary);
void ergi_ze_program_destroy(void *handle);
const char *ergi_ze_program_kernel_name(void *handle, size_t index);

/* kernel.c */
erg_status ergi_ze_kernel_create(void *handle, const char *symbol, void **created,
                                 int *parameter_count);
void ergi_ze_kernel_destroy(void *handle);
erg_status ergi_ze_kernel_set_argument(void *handle, unsigned index, const ergi_argument *argument);
erg_status ergi_ze_kernel_resources(void *handle, erg_kernel_resources *resources);
erg_status ergi_ze_launch(void *queue, const ergi_launch *launch);

#endif
