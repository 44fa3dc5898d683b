/* Each key's claims on the windows, and from those the energy of any set of accounts. */
#ifndef ERGI_MODEL_ATTRIBUTION_SHARES_H
#define ERGI_MODEL_ATTRIBUTION_SHARES_H

#include "model/attribution/priors.h"
#include "model/attribution/sweep.h"
#include "model/estimator.h"

typedef struct {
    ergi_tally tally;
    double joules;   /* once settled */
    bool is_counted; /* likewise: hardware counters saw its key */
    double wanted;   /* the part of it in the set being added up; 0 between calls */
} ergi_term_share;

/* Errors of several terms, whose correlations are not kept. */
typedef struct {
    double deviations;
    double variances;
} ergi_error_sum;

/* Starts as {0}, but for its first three members. */
typedef struct {
    const ergi_sweep *sweep;
    const ergi_estimator *estimator;
    const ergi_priors *priors;
    ERGI_ARRAY(ergi_term_share *) terms; /* NULL for one that has claimed nothing */
    ergi_tally work;
    ergi_tally replays;
    ergi_aliasing_error aliasing; /* of the device's total */
    /* Once settled: */
    ergi_error_sum noise; /* over all the terms */
    ergi_error_sum pooling;
    double idle_watts;
    bool is_measured;
} ergi_shares;

void ergi_shares_free(ergi_shares *shares);

/* Claims the window's open cells. */
erg_status ergi_shares_claim(ergi_shares *shares, ergi_window *window);

typedef struct {
    erg_energy work;
    erg_energy idle;
    erg_energy replay;
    double aliasing_joules;
    double closure;
    double unresolved_share;
} ergi_balance;

/* After the last claim. Divides `total`, the device's energy from `start` to `end`. */
ergi_balance ergi_shares_settle(ergi_shares *shares, const erg_energy *total, double start,
                                double end, double idle_watts);

erg_energy ergi_shares_of(ergi_shares *shares, const size_t *accounts, size_t count);

#endif
