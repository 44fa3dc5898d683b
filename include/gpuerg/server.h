/* The energy of each request, in a server that batches many into a step. The server marks its
 * steps, and a thread of the library's fits their costs and shares the measured energy by them.
 * Thread safety: a server may be shared between threads until it is destroyed. */
#ifndef GPUERG_SERVER_H
#define GPUERG_SERVER_H

#include <gpuerg/monitor.h>

ERG_BEGIN_DECLS

typedef struct erg_server erg_server;

/* Of the requests that are unfinished, and of the results that wait to be taken. */
enum { ERG_MOST_REQUESTS = 65536 };

typedef struct erg_server_options {
    size_t size;
    erg_device *const *devices; /* by default, those of a monitor */
    size_t device_count;
} erg_server_options;

/* A request's part in one step. Fixed in size, since it travels in arrays. */
typedef struct erg_request_step {
    uint64_t id;           /* any number; it can serve again once its request is finished */
    int64_t new_tokens;    /* that the step computes: 1 to decode, more to prefill */
    int64_t cached_tokens; /* that came before them, in the key-value cache */
} erg_request_step;

/* Fixed in size too. */
typedef struct erg_request_energy {
    uint64_t id;
    double joules; /* idle power during its steps included */
    double joules_error;
    int64_t prefill_tokens;
    int64_t decode_tokens;
    erg_method method;
    uint32_t warnings;
} erg_request_energy;

typedef enum erg_cost_kind {
    ERG_COST_STEP = 0, /* its requests share it evenly */
    ERG_COST_PREFILL_TOKEN = 1,
    ERG_COST_DECODE_TOKEN = 2,
    ERG_COST_CONTEXT_TOKEN = 3, /* a cached token, in each step that reads it */
    ERG_COST_PREFILL_PAIR = 4,  /* a prefilled token, and one that it attends to */
    /* A new token, and one of another request: some engines compute these and mask them out. */
    ERG_COST_MASKED_PAIR = 5,
} erg_cost_kind;

typedef struct erg_cost {
    size_t size;
    double joules; /* of one, in the last five minutes of work; unknown if there was none */
    double joules_error;
    double count; /* in the steps behind `step_joules` */
} erg_cost;

typedef struct erg_server_totals {
    size_t size;
    double step_joules;       /* given to requests so far, finished or not */
    double unassigned_joules; /* the rest of the monitor's total; unknown until the stop */
    int64_t finished_requests;
    int64_t dropped_requests; /* the oldest results, when too many were not taken */
} erg_server_totals;

ERG_API erg_status erg_server_start(const erg_server_options *options, erg_server **server);

/* Finishes every request, and waits for the sensors. Stopping twice is harmless. */
ERG_API erg_status erg_server_stop(erg_server *server);

/* With or without a stop. */
ERG_API void erg_server_destroy(erg_server *server);

/* Call the first before a step's work is queued, and the second once the host has its output. A
 * step may begin before the last has ended: they end in order. Neither call waits or reads a
 * sensor. If the second fails, the step has ended all the same, and the requests around it get
 * ERG_WARNING_LOST_SPANS. */
ERG_API erg_status erg_server_begin_step(erg_server *server);
ERG_API erg_status erg_server_end_step(erg_server *server, const erg_request_step *requests,
                                       size_t count);

/* After the end of its last step, also if it was cancelled. One without a step has no result. */
ERG_API erg_status erg_server_finish_request(erg_server *server, uint64_t id);

/* Moves out the results that are ready, in order of finishing, without waiting. They take about a
 * second, and up to 10 s while the costs are first learned. */
ERG_API erg_status erg_server_take_requests(erg_server *server, erg_request_energy *requests,
                                            size_t capacity, size_t *count);

/* Waits until the requests finished so far are ready. Call it outside your own steps. */
ERG_API erg_status erg_server_flush(erg_server *server);

ERG_API erg_status erg_server_get_cost(erg_server *server, erg_cost_kind kind, erg_cost *cost);
ERG_API erg_status erg_server_get_totals(erg_server *server, erg_server_totals *totals);

/* The devices' energy from start to stop. It is the server's to stop and to destroy. */
ERG_API erg_monitor *erg_server_monitor(const erg_server *server);

ERG_END_DECLS

#endif
