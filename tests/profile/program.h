/* A traced program on a simulated H100, whose sensor has the faults of the real one and differs
 * from its model as the real one may. It shares no arithmetic with the attribution. */
#ifndef TESTS_PROFILE_PROGRAM_H
#define TESTS_PROFILE_PROGRAM_H

#include "model/simulation.h"

#include <gpuerg/attribution.h>

enum { PROGRAM_KEYS = 1024, NO_KEY = -1 };

typedef struct {
    size_t key;
    double start;
    double end;
} launch;

typedef struct {
    /* The truth, which a test may change at any time: */
    double idle_watts;
    double delay; /* of the sensor behind the work; set it before any work */
    bool is_failing;
    bool keeps_step; /* with the samples, perhaps in detail that is too fine for the estimator */
    erg_sensor_model model;

    double now;
    double joules;
    double key_joules[PROGRAM_KEYS];
    ERGI_ARRAY(launch) launches;
    ERGI_ARRAY(erg_reading) readings;
    ERGI_ARRAY(erg_replay) replays;
    uint64_t random;
    simulation board;
    double origin;
    double counter, counter_noise;

    /* From program_solve(). Account N is key N's. */
    erg_attribution *attribution;
    erg_attribution_result result;
    double true_joules; /* what `total` estimates */
    erg_energy total, work, idle, replay;
} program;

/* It has idled for a second, half of that without a context. */
program *program_start(uint64_t seed);
void program_free(program *self);

double program_uniform(program *self, double low, double high);

/* Lets time pass at that power of the whole board. With NO_KEY, nothing is traced. */
void program_run(program *self, int key, double seconds, double watts);
void program_idle(program *self, double seconds);

/* Loops launches of `launch_seconds` at `watts`, with pauses, between a save and a restore. */
void program_replay(program *self, int key, double launch_seconds, double watts);

void program_solve(program *self);
erg_energy program_share(program *self, size_t key);

#endif
