/* A sensor on the board of fakes/board/power.h, stepped through simulated time without a driver,
 * and read as the sampler would read it. It shares no arithmetic with the estimator. */
#ifndef TESTS_MODEL_SIMULATION_H
#define TESTS_MODEL_SIMULATION_H

#include "fakes/board/power.h"
#include "model/ledger.h"

typedef struct simulation simulation;

/* Who reads the sensor. */
typedef struct {
    void (*deliver)(simulation *sim, const erg_reading *reading);
    double (*next_read)(simulation *sim); /* of the counter */
    void *user;
    bool skips_ahead; /* from reading to reading; only for a true integral with samples */
} simulation_reader;

struct simulation {
    /* The truth, which a test may change at any time: */
    double idle_watts;
    double period; /* 0 for a counter that is always current */
    double lag;
    double noise;           /* of the power, as a part of it, over 0.1 s */
    bool has_exact_counter; /* the noise is in the samples alone */
    double read_seconds;
    double sum_spacing; /* the counter adds up samples this far apart; 0 for a true integral */
    double counter_scale;
    double wrap_joules;
    double tick_delay; /* of the next tick alone */
    double counter;
    bool is_frozen;
    bool is_failing;
    double spacing; /* the demand: 0 for every tick */

    ergi_ledger ledger;
    ergi_labels labels;
    ERGI_ARRAY(ergi_span *) held;
    uint64_t random;
    double now;
    fake_board_state board;
    size_t counter_reads;

    const erg_sensor_model *model;
    simulation_reader reader;
    double averaged_watts[100]; /* over the parts of the power window */
    double shown_counter;
    double next_tick;
    double next_sample;
    double next_summand;
    double next_read;
    double read_value; /* of the read in progress, or NaN */
};

/* A span, with the energy that it really took. */
typedef struct {
    const ergi_span *span;
    double joules;
} known_span;

/* A counter that is a true integral, with samples beside it. */
erg_sensor_model h100_model(void);

/* As the H100 is when read once a tick: its counter adds up samples of its own. */
simulation *simulation_of_summing_counter(uint64_t seed);

/* The truth starts as `model` says. */
simulation *simulation_start(erg_sensor_model model, uint64_t seed);
void simulation_free(simulation *sim);

/* For another reader than the sampler: there is then no ledger, and nothing to free. */
void simulation_init(simulation *sim, const erg_sensor_model *model, simulation_reader reader,
                     uint64_t seed);

double simulation_uniform(simulation *sim, double low, double high);

/* Lets time pass, at `watts` above idle. */
void simulation_run(simulation *sim, double seconds, double watts);

/* With a NULL label, as a monitor would. */
known_span simulation_begin(simulation *sim, const char *label);
void simulation_end(simulation *sim, known_span *open);
known_span simulation_work(simulation *sim, const char *label, double seconds, double watts);

/* Idles until the sensor has settled, and no longer. */
erg_energy simulation_energy(simulation *sim, known_span span);
erg_energy simulation_label_energy(simulation *sim, const char *label);

#endif
