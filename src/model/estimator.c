#include "model/estimator.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

/* Cells are folded a block at a time, by a fit that also sees as much again on either side. */
static const double block_seconds = 3.2;
/* A counter that answers again within this time closes the gap, so folding waits for it. */
static const double longest_silence = 60;
/* For the split, whatever the driver's stamps say. */
enum { MOST_WAITING_BLOCKS = 32 };

void ergi_estimator_init(ergi_estimator *estimator, ergi_timeline *timeline,
                         const ergi_work_ops *ops, void *work) {
    *estimator = (ergi_estimator){
        .timeline = timeline,
        .ops = ops,
        .work = work,
        .folded_until = -INFINITY,
        .last_idle_watts = NAN,
        .window = {.timeline = timeline, .replays = &estimator->replays},
    };
}

void ergi_estimator_free(ergi_estimator *estimator) {
    free(estimator->replays.items);
    ergi_split_free(&estimator->split);
    ergi_window_free(&estimator->window);
}

/* What a fit gets wrong, the next gets wrong too: the work repeats, and so do the model's faults.
 * So a column keeps its source of error from window to window, and takes the oldest if it is new.
 * The symmetric root of the covariance ties each source most closely to its own column. */
static void factor_errors(ergi_window *window, ergi_error_sources *sources) {
    const ergi_terms *terms = &window->terms;
    bool is_used[ERGI_MAX_ORDER] = {false};
    bool is_known[ERGI_MAX_ORDER] = {false};
    for (size_t c = 0; c < terms->column_count; c++) {
        for (size_t s = 0; s < ERGI_MAX_ORDER && s < sources->taken && !is_known[c]; s++) {
            if (is_used[s] || sources->keys[s] != terms->columns[c].key)
                continue;
            is_known[c] = is_used[s] = true;
            window->error_sources[c] = (uint8_t)s;
        }
    }
    for (size_t c = 0; c < terms->column_count; c++) {
        while (!is_known[c]) {
            size_t s = sources->taken++ % ERGI_MAX_ORDER;
            if (is_used[s])
                continue;
            is_known[c] = is_used[s] = true;
            window->error_sources[c] = (uint8_t)s;
            sources->keys[s] = terms->columns[c].key;
        }
    }
    memcpy(window->error_factor, window->fit.covariance, sizeof window->error_factor);
    ergi_matrix_root(window->error_factor, terms->column_count);
}

/* Updates `sources` and `heat` from those of the last fold. */
static erg_status fit(ergi_estimator *estimator, double open_until, double end,
                      ergi_error_sources *sources, ergi_heat *heat) {
    const ergi_timeline *timeline = estimator->timeline;
    ergi_window *window = &estimator->window;
    double oldest =
        fmin(timeline->oldest, timeline->ticks.count ? timeline->ticks.items[0].time : NAN);
    ergi_window_bounds bounds = {fmax(oldest, estimator->folded_until - block_seconds),
                                 estimator->folded_until, open_until, end,
                                 estimator->last_idle_watts};
    if (!(bounds.start < end))
        bounds.start = bounds.end = 0;
    ERGI_TRY(ergi_window_fit(window, estimator->ops, estimator->work, bounds));
    ERGI_TRY(
        ergi_split_cells(&estimator->split, &window->cells, timeline->model.power_limit_watts));
    *sources = estimator->sources;
    factor_errors(window, sources);
    *heat = estimator->folded_heat;
    ergi_heat_learn(heat, &window->cells, window->first_open_cell, window->end_open_cell);
    return ERG_OK;
}

/* Folds the cells that end by `until`, and at least one. */
static erg_status fold(ergi_estimator *estimator, double until, double known_until) {
    ergi_window *window = &estimator->window;
    const ergi_cells *cells = &window->cells;
    ergi_error_sources sources;
    ergi_heat heat;
    ERGI_TRY(fit(estimator, until, known_until, &sources, &heat));
    if (ERGI_FIRST_FROM(cells, until) == cells->count)
        return ERG_OK;
    until = cells->items[window->end_open_cell - 1].end;
    /* The cells of the next fit begin at a tick, which may be a little earlier. */
    double kept_from = until - block_seconds - 1.5 - ergi_response_settling(window->response, 1e-9);
    ERGI_TRY(estimator->ops->fold(estimator->work, window, until, kept_from));
    estimator->sources = sources;
    estimator->folded_heat = heat;
    estimator->last_idle_watts =
        cells->items[ERGI_FIRST_FROM(cells, until - block_seconds)].idle_watts;
    estimator->folded_until = until;
    ergi_split_forget_before(&estimator->split, kept_from);
    ergi_timeline_forget_before(estimator->timeline, kept_from);
    return ERG_OK;
}

/* Folds what has waited for the split to learn, in the usual blocks but by one fit of all its
 * polls. A fit for each block would hold up the sampler for seconds. */
static erg_status catch_up(ergi_estimator *estimator, double known_until) {
    ergi_cells *cells = &estimator->window.cells;
    double start = fmax(estimator->folded_until, estimator->timeline->oldest);
    ERGI_TRY(ergi_cells_build(cells, estimator->timeline, start, start, known_until));
    if (cells->count > 0)
        ergi_split_weigh_polls(&estimator->split, cells);
    estimator->split.is_fitted = false;
    estimator->split.is_catching_up = true;
    erg_status status = ERG_OK;
    for (int i = 1; status == ERG_OK && i <= MOST_WAITING_BLOCKS &&
                    start + (i + 2) * block_seconds < known_until;
         i++)
        status = fold(estimator, start + i * block_seconds, start + (i + 1) * block_seconds);
    estimator->split.is_catching_up = false;
    return status;
}

erg_status ergi_estimator_add_reading(ergi_estimator *estimator, const erg_reading *reading) {
    ergi_timeline *timeline = estimator->timeline;
    estimator->is_window_current = false;
    if (reading->kind >= ERG_READING_CONTEXT && reading->kind <= ERG_READING_AWAKE) {
        ERGI_TRY(ergi_split_add(&estimator->split, reading));
        timeline->is_shared = estimator->split.has_own;
        return ERG_OK;
    }
    ERGI_TRY(ergi_timeline_add(timeline, reading));
    double known_until = timeline->newest;
    if (ergi_timeline_uses_counter(timeline))
        known_until = fmax(ergi_timeline_horizon(timeline), known_until - longest_silence);
    double unfolded = fmax(estimator->folded_until, timeline->oldest);
    if (isnan(timeline->oldest) || !(known_until >= unfolded + 2 * block_seconds))
        return ERG_OK;
    if (estimator->split.learns_until > fmax(unfolded, 0)) {
        if (known_until <
            fmin(estimator->split.learns_until, unfolded + MOST_WAITING_BLOCKS * block_seconds))
            return ERG_OK;
        ERGI_TRY(catch_up(estimator, known_until));
    }
    return fold(estimator, known_until - block_seconds, known_until);
}

erg_status ergi_estimator_add_replay(ergi_estimator *estimator, double start, double end) {
    estimator->is_window_current = false;
    return start < end ? ergi_periods_add(&estimator->replays, start, end) : ERG_OK;
}

erg_status ergi_estimator_update(ergi_estimator *estimator) {
    if (estimator->is_window_current)
        return ERG_OK;
    const ergi_timeline *timeline = estimator->timeline;
    ergi_error_sources sources;
    ERGI_TRY(fit(estimator, INFINITY, fmax(ergi_timeline_reach(timeline), timeline->newest),
                 &sources, &estimator->window_heat));
    estimator->is_window_current = true;
    return ERG_OK;
}

erg_energy ergi_estimator_own(const ergi_estimator *estimator, const ergi_tally *tally,
                              erg_energy energy) {
    if (estimator->split.has_own)
        ergi_tally_keep_own(tally, &energy);
    else
        ergi_tally_allow_for_others(tally, &energy);
    return energy;
}

erg_energy ergi_estimator_work_energy(const ergi_estimator *estimator, const ergi_tally *tally) {
    const ergi_heat *heat =
        estimator->is_window_current ? &estimator->window_heat : &estimator->folded_heat;
    return ergi_estimator_own(
        estimator, tally,
        ergi_tally_work_energy(tally, estimator->timeline, ergi_heat_share(heat)));
}
