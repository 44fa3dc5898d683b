/* One pass over the work, in order of time. It adds up each account's time exactly, and keeps a
 * bounded record of when each key ran, for the regression.
 *
 * While N pieces of work overlap, each has 1/N of the time as its own and the rest as extra. Work
 * that shares a full GPU draws nothing for its extra time, and work that fits side by side draws as
 * much as for its own. So the two are fitted apart: a key has two terms. */
#ifndef ERGI_MODEL_ATTRIBUTION_SWEEP_H
#define ERGI_MODEL_ATTRIBUTION_SWEEP_H

#include "model/attribution/zones.h"

#define ERGI_BIN_SECONDS 0.001

enum { ERGI_OWN, ERGI_EXTRA, ERGI_TERMS_PER_KEY };

typedef struct {
    size_t key;
    double seconds[ERGI_TERMS_PER_KEY];
} ergi_account;

/* Term T of key K is at K x ERGI_TERMS_PER_KEY + T. */
typedef struct {
    double zone_seconds[ERGI_ZONE_KINDS];
    int64_t count;     /* pieces of work; in the own term */
    size_t last_entry; /* where it may find its entry of the current bin */
} ergi_term;

/* A term's time in one bin. */
typedef struct {
    double bin; /* a whole number, counted from the run's start; first, for ergi_first_from() */
    float seconds;
    uint32_t term;
} ergi_entry;

typedef struct {
    double end;
    size_t account;
} ergi_running;

typedef struct {
    const ergi_zones *zones;
    ERGI_ARRAY(ergi_account) accounts;
    ERGI_ARRAY(ergi_term) terms;
    ergi_segments busy; /* short gaps included */
    /* A long run keeps the entries of every so many blocks of bins, evenly over its length. */
    ERGI_ARRAY(ergi_entry) entries;
    int64_t block_stride;
    size_t block_count;
    ERGI_ARRAY(ergi_running) running;
    double now; /* since the run's start */
    double last_start;
    size_t zone;
} ergi_sweep;

ergi_sweep ergi_sweep_start(const ergi_zones *zones);
void ergi_sweep_free(ergi_sweep *sweep);

erg_status ergi_sweep_add_account(ergi_sweep *sweep, size_t key);
erg_status ergi_sweep_add_work(ergi_sweep *sweep, size_t account, double start, double end);
erg_status ergi_sweep_finish(ergi_sweep *sweep);

/* Whether the entries hold all the work in these bins. */
bool ergi_sweep_has_kept(const ergi_sweep *sweep, int64_t first_bin, int64_t last_bin);

static inline double ergi_term_seconds(const ergi_term *term) {
    return term->zone_seconds[ERGI_ZONE_CLEAN] + term->zone_seconds[ERGI_ZONE_REPLAY] +
           term->zone_seconds[ERGI_ZONE_UNKNOWN];
}

#endif
