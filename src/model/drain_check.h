/* Whether a counter loses energy at each read, whoever reads it. Its stretches are held against the
 * power readings. */
#ifndef ERGI_MODEL_DRAIN_CHECK_H
#define ERGI_MODEL_DRAIN_CHECK_H

#include "model/sensor_model.h"
#include "model/series.h"
#include "model/stretch.h"

enum { ERGI_MAX_WAITING_STRETCHES = 16 };

typedef struct {
    ergi_stretch waiting[ERGI_MAX_WAITING_STRETCHES]; /* for the power readings to pass them */
    size_t waiting_count;
    /* The part of the power readings' energy that the counter kept; NaN until seen. */
    double kept_when_polled; /* at most */
    double kept_otherwise;   /* at least */
    /* The seconds of energy that a read takes at most, by the stretch that told it best. */
    double most_drain;
    double drain_spread; /* between that stretch's bounds */
    double poll_until;   /* the counter should be polled until then, to tell */
    unsigned low_stretches;
    unsigned retries;
    double first_step;
    double latest_step;
    bool is_sound; /* it has kept nearly all while it was polled */
    bool is_drained;
} ergi_drain_check;

ergi_drain_check ergi_drain_check_start(void);

void ergi_drain_check_note_step(ergi_drain_check *check, double time);
void ergi_drain_check_add(ergi_drain_check *check, const ergi_stretch *stretch);

/* Holds the waiting stretches against the power readings. */
void ergi_drain_check_compare(ergi_drain_check *check, const erg_sensor_model *model,
                              const ergi_series *samples, double now);

/* Whether the counter of a board that was never measured has yet to prove sound. That takes every
 * tick, with its time. */
bool ergi_drain_check_is_on_trial(const ergi_drain_check *check, const erg_sensor_model *model,
                                  const ergi_series *samples);

/* Whether the readings to come will tell of a counter that looks drained, or is on trial. */
bool ergi_drain_check_is_suspect(const ergi_drain_check *check, const erg_sensor_model *model,
                                 const ergi_series *samples);

/* The seconds of energy that each read may have taken from a counter that is still in use. */
double ergi_drain_check_unnoticed(const ergi_drain_check *check, const erg_sensor_model *model,
                                  const ergi_series *samples);

#endif
