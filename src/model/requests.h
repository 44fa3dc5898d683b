/* Shares each round's energy among its requests, by what their parts of it cost. Only unfinished
 * requests are kept. Not thread-safe. */
#ifndef ERGI_MODEL_REQUESTS_H
#define ERGI_MODEL_REQUESTS_H

#include "base/array.h"
#include "base/table.h"
#include "model/step_costs.h"

/* What a request did in a round, or else the news that it has finished. */
typedef struct {
    uint64_t id;
    double counts[ERGI_COSTS];
    bool is_finish;
} ergi_work_entry;

/* Starts as {0}. */
typedef struct {
    ERGI_ARRAY(ergi_work_entry) entries;
    ergi_table latest; /* from an id to 1 + the index of its latest entry */
    double counts[ERGI_COSTS];
    bool has_empty_step; /* whose work the counts lack */
    bool has_lost_step;
} ergi_round_work;

/* On failure, the round has lost the step. */
erg_status ergi_round_work_add_step(ergi_round_work *round, const erg_request_step *requests,
                                    size_t count);
erg_status ergi_round_work_add_finish(ergi_round_work *round, uint64_t id);
void ergi_round_work_free(ergi_round_work *round);

/* Adds it, unless a part of its energy or of its work is unknown. */
void ergi_round_work_learn(const ergi_round_work *round, const erg_energy *energy,
                           ergi_cost_history *history);

typedef struct {
    erg_request_energy result;
    double cost_errors[ERGI_COSTS]; /* by source, so that they cancel or add up as they should */
    double repeated_error;          /* which adds up in full */
    double squared_error;           /* of the rest */
    bool is_finished;
} ergi_request;

typedef ERGI_ARRAY(erg_request_energy) ergi_request_results;

/* Starts as {0}. */
typedef struct {
    ERGI_ARRAY(ergi_request) open;
    ergi_request_results finished; /* for the owner to empty */
    double joules;
    double counts[ERGI_COSTS];
} ergi_requests;

/* Changes nothing on failure, as the next. */
erg_status ergi_requests_share(ergi_requests *requests, const ergi_round_work *round,
                               const erg_energy *energy, const ergi_step_costs *costs);
erg_status ergi_requests_finish_all(ergi_requests *requests);
void ergi_requests_free(ergi_requests *requests);

#endif
