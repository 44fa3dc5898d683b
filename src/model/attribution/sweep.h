/* One pass over a tracer's work, in order of time. It adds up each account's time exactly, and cuts
 * time into the estimator's segments.
 *
 * While N pieces of work overlap, each has 1/N of the time as its own and the rest as extra. Work
 * that shares a full GPU draws nothing for its extra time, and work that fits side by side draws as
 * much as for its own. So the two are fitted apart: a key has two terms. */
#ifndef ERGI_MODEL_ATTRIBUTION_SWEEP_H
#define ERGI_MODEL_ATTRIBUTION_SWEEP_H

#include "model/window.h"

/* Term T of key K is at K x ERGI_TERMS_PER_KEY + T. */
enum { ERGI_OWN, ERGI_EXTRA, ERGI_TERMS_PER_KEY };

typedef struct {
    size_t key;
    double seconds[ERGI_TERMS_PER_KEY];
} ergi_account;

typedef struct {
    double seconds[ERGI_TERMS_PER_KEY];
    double launches;
    double launch_seconds;                /* of all of those, to their ends */
    size_t last_part[ERGI_TERMS_PER_KEY]; /* where it may find its part of the latest segment */
    bool is_mixed;                        /* as a term is */
} ergi_key;

typedef struct {
    double end;
    size_t account;
} ergi_running;

typedef struct {
    ERGI_ARRAY(ergi_account) accounts;
    ERGI_ARRAY(ergi_key) keys;
    ergi_segments segments; /* adjoining, up to now */
    ERGI_ARRAY(ergi_part) parts;
    ERGI_ARRAY(ergi_running) running;
    bool is_gathering; /* short stretches may still join the latest segment */
    double now;
    double first_start; /* of any work; infinity before it */
    double last_start;
    double tail_seconds; /* of the gaps, as far as they closely follow work */
} ergi_sweep;

ergi_sweep ergi_sweep_start(void);
void ergi_sweep_free(ergi_sweep *sweep);

erg_status ergi_sweep_add_account(ergi_sweep *sweep, size_t key);

/* `start` is not before now, and is now afterwards. */
erg_status ergi_sweep_add_work(ergi_sweep *sweep, size_t account, double start, double end);
erg_status ergi_sweep_finish(ergi_sweep *sweep);

/* As in ergi_work_ops. */
erg_status ergi_sweep_cut(const ergi_sweep *sweep, ergi_window *window, double start, double end);
void ergi_sweep_forget_before(ergi_sweep *sweep, double time);

#endif
