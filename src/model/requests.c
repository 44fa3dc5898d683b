#include "model/requests.h"

#include "base/error.h"
#include "model/matrix.h"
#include "model/statistics.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* One to one, so that no two ids are confused. */
static uint64_t hash_of(uint64_t id) {
    return id * UINT64_C(0x9e3779b97f4a7c15);
}

static ergi_work_entry *add_entry(ergi_round_work *round, uint64_t id, bool is_finish) {
    if (!ERGI_RESERVE(&round->entries, round->entries.count + 1) ||
        !ergi_table_set(&round->latest, hash_of(id), (uint32_t)round->entries.count + 1))
        return NULL;
    ergi_work_entry *entry = &round->entries.items[round->entries.count++];
    *entry = (ergi_work_entry){.id = id, .is_finish = is_finish};
    return entry;
}

static ergi_work_entry *entry_of(ergi_round_work *round, uint64_t id) {
    uint32_t number = ergi_table_get(&round->latest, hash_of(id));
    ergi_work_entry *entry = number ? &round->entries.items[number - 1] : NULL;
    return entry && !entry->is_finish ? entry : add_entry(round, id, false);
}

static erg_status add_step(ergi_round_work *round, const erg_request_step *requests, size_t count) {
    if (!requests)
        return ERGI_INVALID("the step has %zu requests, but `requests` is NULL", count);
    double all_new = 0, all_tokens = 0;
    for (const erg_request_step *r = requests; r < requests + count; r++) {
        if (r->new_tokens < 1 || r->cached_tokens < 0)
            return ERGI_INVALID("entry %td of the step has %" PRId64 " new and %" PRId64
                                " cached tokens; a request needs at least 1 and 0",
                                r - requests, r->new_tokens, r->cached_tokens);
        all_new += (double)r->new_tokens;
        all_tokens += (double)r->new_tokens + (double)r->cached_tokens;
    }
    for (const erg_request_step *r = requests; r < requests + count; r++) {
        ergi_work_entry *entry = entry_of(round, r->id);
        if (!entry)
            return ERGI_OUT_OF_MEMORY();
        double added = (double)r->new_tokens, cached = (double)r->cached_tokens;
        double tokens = added + cached;
        bool decodes = r->new_tokens == 1 && r->cached_tokens > 0;
        const double counts[ERGI_COSTS] = {
            [ERG_COST_STEP] = 1 / (double)count,
            [ERG_COST_PREFILL_TOKEN] = decodes ? 0 : added,
            [ERG_COST_DECODE_TOKEN] = decodes ? 1 : 0,
            [ERG_COST_CONTEXT_TOKEN] = cached,
            [ERG_COST_PREFILL_PAIR] = decodes ? 0 : added * (cached + (added + 1) / 2),
            /* The two requests of a pair have half each. */
            [ERG_COST_MASKED_PAIR] =
                (added * (all_tokens - tokens) + tokens * (all_new - added)) / 2,
        };
        for (size_t c = 0; c < ERGI_COSTS; c++) {
            entry->counts[c] += counts[c];
            round->counts[c] += counts[c];
        }
    }
    round->counts[ERG_COST_STEP] = rint(round->counts[ERG_COST_STEP]);
    return ERG_OK;
}

erg_status ergi_round_work_add_step(ergi_round_work *round, const erg_request_step *requests,
                                    size_t count) {
    erg_status status = count ? add_step(round, requests, count) : ERG_OK;
    round->has_empty_step |= count == 0;
    round->has_lost_step |= status != ERG_OK;
    return status;
}

erg_status ergi_round_work_add_finish(ergi_round_work *round, uint64_t id) {
    return add_entry(round, id, true) ? ERG_OK : ERGI_OUT_OF_MEMORY();
}

void ergi_round_work_free(ergi_round_work *round) {
    free(round->entries.items);
    free(round->latest.slots);
}

static bool has_work(const ergi_round_work *round) {
    return round->counts[ERG_COST_STEP] > 0;
}

void ergi_round_work_learn(const ergi_round_work *round, const erg_energy *energy,
                           ergi_cost_history *history) {
    if (!has_work(round) || round->has_empty_step || round->has_lost_step ||
        !(energy->joules > 0 && energy->seconds > 0 && isfinite(energy->joules_error)) ||
        (energy->warnings & ERG_WARNING_SENSOR_GAP))
        return;
    ergi_cost_row row = {
        {0}, energy->seconds, energy->joules, energy->joules_error, energy->joules_shared_error};
    for (size_t c = 0; c < ERGI_COSTS; c++)
        row.counts[c] = round->counts[c];
    ergi_cost_history_add(history, &row);
}

/* NaN where the costs do not tell. */
static double cost_of(const ergi_round_work *round, const ergi_step_costs *costs) {
    for (size_t c = 0; c < ERGI_COSTS; c++)
        if (round->counts[c] > 0 && !costs->is_known[c])
            return NAN;
    double cost = ergi_dot(costs->joules, round->counts, ERGI_COSTS);
    return cost > 0 ? cost : NAN;
}

/* Returns the entry's share of the round, and adds the error of that to the request's. */
static double find_share(ergi_request *request, const ergi_work_entry *entry,
                         const ergi_round_work *round, double joules,
                         const ergi_step_costs *costs) {
    double cost = cost_of(round, costs);
    if (isnan(cost)) {
        double share = entry->counts[ERG_COST_STEP] / round->counts[ERG_COST_STEP];
        request->repeated_error += share < 1 ? joules * fmax(share, 1 - share) : 0;
        return share;
    }
    double share = ergi_dot(costs->joules, entry->counts, ERGI_COSTS) / cost;
    for (size_t c = 0; c < ERGI_COSTS; c++) {
        double slope = joules / cost * (entry->counts[c] - share * round->counts[c]);
        for (size_t source = 0; source < ERGI_COSTS; source++)
            request->cost_errors[source] += slope * costs->errors[c][source];
    }
    /* A request can differ from its cost as a round does, and in the same way each time. What is
     * unexplained beyond that may be any one request's. */
    double others = fmax(0, 1 - share);
    double unexplained = fmax(0, fabs(joules - cost) - costs->misfit * cost);
    request->repeated_error += costs->misfit * joules * share * sqrt(others);
    request->squared_error += ergi_square(ERGI_Z95 * unexplained) * share * others;
    return share;
}

static void charge(ergi_request *request, const ergi_work_entry *entry,
                   const ergi_round_work *round, const erg_energy *energy,
                   const ergi_step_costs *costs) {
    double share = find_share(request, entry, round, energy->joules, costs);
    double repeated = fmin(energy->joules_shared_error, energy->joules_error);
    request->repeated_error += share * repeated;
    request->squared_error +=
        ergi_square(share) * (ergi_square(energy->joules_error) - ergi_square(repeated));
    erg_request_energy *result = &request->result;
    result->joules += share * energy->joules;
    result->prefill_tokens += llrint(entry->counts[ERG_COST_PREFILL_TOKEN]);
    result->decode_tokens += llrint(entry->counts[ERG_COST_DECODE_TOKEN]);
    result->method = energy->method > result->method ? energy->method : result->method;
    result->warnings |= energy->warnings | (round->has_lost_step ? ERG_WARNING_LOST_SPANS : 0);
}

/* There is room for the result. */
static void finish(ergi_requests *requests, ergi_request *request) {
    erg_request_energy result = request->result;
    result.joules_error = sqrt(ergi_dot(request->cost_errors, request->cost_errors, ERGI_COSTS) +
                               ergi_square(request->repeated_error) + request->squared_error);
    result.method = isnan(result.joules) ? ERG_METHOD_NONE : result.method;
    requests->finished.items[requests->finished.count++] = result;
    request->is_finished = true;
}

/* Finds each entry's request, as 1 + its index. New ones are added, and a finish may have none. */
static bool find_requests(ergi_requests *requests, const ergi_round_work *round,
                          uint32_t *numbers) {
    const uint32_t finished = UINT32_MAX;
    ergi_table by_id = {0};
    bool fits = true;
    for (size_t i = 0; fits && i < requests->open.count; i++)
        fits = ergi_table_set(&by_id, hash_of(requests->open.items[i].result.id), (uint32_t)i + 1);
    for (size_t i = 0; fits && i < round->entries.count; i++) {
        const ergi_work_entry *entry = &round->entries.items[i];
        uint32_t number = ergi_table_get(&by_id, hash_of(entry->id));
        numbers[i] = number == finished ? 0 : number;
        if (!numbers[i] && !entry->is_finish) {
            ergi_request fresh = {.result = {.id = entry->id, .method = ERG_METHOD_ATTRIBUTED}};
            fits = ERGI_PUSH(&requests->open, fresh);
            numbers[i] = (uint32_t)requests->open.count;
        }
        fits = fits &&
               ergi_table_set(&by_id, hash_of(entry->id), entry->is_finish ? finished : numbers[i]);
    }
    free(by_id.slots);
    return fits;
}

erg_status ergi_requests_share(ergi_requests *requests, const ergi_round_work *round,
                               const erg_energy *energy, const ergi_step_costs *costs) {
    size_t open_before = requests->open.count;
    uint32_t *numbers = calloc(round->entries.count + 1, sizeof *numbers);
    if (!numbers ||
        !ERGI_RESERVE(&requests->finished, requests->finished.count + round->entries.count) ||
        !find_requests(requests, round, numbers)) {
        free(numbers);
        requests->open.count = open_before;
        return ERGI_OUT_OF_MEMORY();
    }
    for (size_t i = 0; i < round->entries.count; i++) {
        const ergi_work_entry *entry = &round->entries.items[i];
        if (numbers[i] && entry->is_finish)
            finish(requests, &requests->open.items[numbers[i] - 1]);
        else if (numbers[i])
            charge(&requests->open.items[numbers[i] - 1], entry, round, energy, costs);
    }
    free(numbers);
    size_t kept = 0;
    for (size_t i = 0; i < requests->open.count; i++) {
        ergi_request *request = &requests->open.items[i];
        /* Any of them may have been in the step. */
        request->result.warnings |= round->has_lost_step ? ERG_WARNING_LOST_SPANS : 0;
        if (!request->is_finished)
            requests->open.items[kept++] = *request;
    }
    requests->open.count = kept;
    if (has_work(round) && !isnan(energy->joules)) {
        requests->joules += energy->joules;
        for (size_t c = 0; c < ERGI_COSTS; c++)
            requests->counts[c] += round->counts[c];
    }
    return ERG_OK;
}

erg_status ergi_requests_finish_all(ergi_requests *requests) {
    if (!ERGI_RESERVE(&requests->finished, requests->finished.count + requests->open.count))
        return ERGI_OUT_OF_MEMORY();
    for (size_t i = 0; i < requests->open.count; i++)
        finish(requests, &requests->open.items[i]);
    requests->open.count = 0;
    return ERG_OK;
}

void ergi_requests_free(ergi_requests *requests) {
    free(requests->open.items);
    free(requests->finished.items);
}
