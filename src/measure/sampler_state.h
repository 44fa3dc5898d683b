/* What a sampler's thread, its rounds and its callers share. */
#ifndef ERGI_MEASURE_SAMPLER_STATE_H
#define ERGI_MEASURE_SAMPLER_STATE_H

#include "base/thread.h"
#include "measure/neighbours.h"
#include "measure/sharing.h"
#include "model/ledger.h"

/* A standing demand for readings. */
typedef struct ergi_listener {
    struct ergi_listener *next;
    double interval;
    bool wants_every_tick;
    bool watches_children;
    bool keeps_readings;
    bool finds_use;
    bool follows_processes;
    ergi_use_evidence use;
    ERGI_ARRAY(erg_reading) readings;
} ergi_listener;

/* When the sampler's thread next does each of its jobs. Only that thread uses it. */
typedef struct {
    double history_read_at;
    double next_power;
    double next_look;
    double users_listed_at;
    double retry_at;
    double suspended_seconds; /* as of the latest round */
    bool was_busy_before;     /* any child began */
    ergi_sharing sharing;
    ergi_neighbours neighbours;
} ergi_sampler_schedule;

typedef struct {
    ergi_sensor *sensor; /* NULL without a readable one: then time alone passes */
    /* The same, or one that can only list the device's users. NULL where there is no thread. */
    ergi_sensor *driver;
    pthread_t thread;
    ergi_sampler_schedule schedule;

    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t demand_changed;
    pthread_cond_t progressed;
    ergi_ledger ledger;
    ergi_listener *listeners;
    double every_tick_until;
    double prompt_until; /* somebody is waiting for a result */
    bool wants_reading_now;
    bool wants_look;
    bool wants_power;
    bool is_stopping;
    bool has_stopped;       /* no reading will come */
    bool is_running;        /* the thread */
    double in_driver_since; /* NaN while the thread is not in the driver */
    uint64_t rounds;
    uint32_t warnings; /* as of the latest look */
    erg_neighbour_list neighbours;
    uint64_t power_answers;
    double power_watts;
    erg_status power_status;
    char power_error[256];
} ergi_sampler;

#endif
