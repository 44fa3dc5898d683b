/* Whether a counter can be believed. Some climb faster than their board can draw, and some lose
 * energy at each read, whoever reads them. It is judged over stretches between two of its steps. */
#ifndef ERGI_MODEL_COUNTER_CHECK_H
#define ERGI_MODEL_COUNTER_CHECK_H

#include "model/series.h"

#include <gpuerg/analysis.h>

/* The times between which a step came. */
typedef struct {
    double earliest;
    double latest;
} ergi_bracket;

typedef struct {
    ergi_bracket start;
    ergi_bracket end;
    double joules;
    unsigned reads;
} ergi_stretch;

enum { ERGI_MAX_WAITING_STRETCHES = 16 };

typedef struct {
    ergi_stretch open;
    ergi_stretch waiting[ERGI_MAX_WAITING_STRETCHES]; /* for the power readings to pass them */
    size_t waiting_count;
    /* The part of the power readings' energy that the counter kept; NaN until seen. */
    double kept_when_polled; /* at most */
    double kept_otherwise;   /* at least */
    double poll_until;       /* the counter should be polled until then, to tell */
    unsigned low_stretches;
    unsigned retries;
    double first_step;
    bool is_sound; /* it has kept all while it was polled */
    bool is_drained;
    double impossible_at; /* the end of the latest stretch above the board's ceiling */
    double false_until;
} ergi_counter_check;

ergi_counter_check ergi_counter_check_start(void);

/* Takes a step of so many joules, or NaN. Returns the time from which the counter has turned out to
 * be false: infinity if it has not. */
double ergi_counter_check_step(ergi_counter_check *check, ergi_bracket step, double joules,
                               double ceiling_watts);

/* Holds the waiting stretches against the power readings. */
void ergi_counter_check_compare(ergi_counter_check *check, const erg_sensor_model *model,
                                const ergi_series *samples, double now);

/* Whether the counter of a board that was never measured has yet to prove sound. That takes every
 * tick, with its time. */
bool ergi_counter_check_is_on_trial(const ergi_counter_check *check, const erg_sensor_model *model,
                                    const ergi_series *samples);

/* Whether the readings to come will tell of a counter that looks drained, or is on trial. */
bool ergi_counter_check_is_suspect(const ergi_counter_check *check, const erg_sensor_model *model,
                                   const ergi_series *samples);

#endif
