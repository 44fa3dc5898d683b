/* In-order queues, and events that time the work on them. Wherever a queue is an argument, it
 * must belong to the same context as the other arguments.
 * Thread safety: queues and events may be shared between threads. */
#ifndef GPUERG_QUEUE_H
#define GPUERG_QUEUE_H

#include <gpuerg/context.h>

ERG_BEGIN_DECLS

typedef struct erg_queue erg_queue;
typedef struct erg_event erg_event;

ERG_API erg_status erg_queue_create(erg_context *context, erg_queue **queue);

/* Wraps the caller's CUstream (cudaStream_t) or cl_command_queue, which must outlive the queue.
 * The queue's context is the native queue's own: get it with erg_queue_context(). */
ERG_API erg_status erg_queue_borrow(erg_device *device, erg_framework framework, void *native,
                                    erg_queue **queue);
ERG_API void erg_queue_destroy(erg_queue *queue);

/* Valid while the queue lives. */
ERG_API erg_context *erg_queue_context(const erg_queue *queue);

/* The CUstream, ze_command_list_handle_t or cl_command_queue, valid while the queue lives. */
ERG_API void *erg_queue_native(const erg_queue *queue);

/* Waits for everything queued so far. */
ERG_API erg_status erg_queue_finish(erg_queue *queue);

/* An event that happens when the work queued before it has ended. */
ERG_API erg_status erg_event_record(erg_queue *queue, erg_event **event);
ERG_API void erg_event_destroy(erg_event *event);

/* ERG_OK once the event has happened, ERG_ERROR_NOT_READY before. */
ERG_API erg_status erg_event_query(erg_event *event);
ERG_API erg_status erg_event_wait(erg_event *event);

/* Device time between two events. Waits for both. */
ERG_API erg_status erg_event_elapsed(erg_event *start, erg_event *end, double *seconds);

/* When the event happened, on the clock of erg_now(). Waits for it. */
ERG_API erg_status erg_event_time(erg_event *event, double *seconds);

ERG_END_DECLS

#endif
