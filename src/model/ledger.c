#include "model/ledger.h"

#include "base/error.h"
#include "model/claim.h"

#include <stdlib.h>

/* Cells are folded a block at a time, by a fit that also sees as much again on either side. */
static const double block_seconds = 3.2;
/* A counter that answers again within this time closes the gap, so folding waits for it. */
static const double longest_silence = 60;
/* Spans of one label that lie within this time become one, which bounds the cost of a flood. */
static const double merged_seconds = 0.001;
/* The clock's resolution: a span that began and ended within one step of it still took time. */
static const double shortest_span = 2e-9;

erg_status ergi_ledger_init(ergi_ledger *ledger, const erg_sensor_model *model) {
    *ledger = (ergi_ledger){.folded_until = NAN, .last_idle_watts = NAN};
    return ergi_timeline_init(&ledger->timeline, model);
}

void ergi_ledger_free(ergi_ledger *ledger) {
    for (size_t i = 0; i < ledger->spans.count; i++)
        free(ledger->spans.items[i]);
    free(ledger->spans.items);
    ergi_window_free(&ledger->window);
    ergi_timeline_free(&ledger->timeline);
}

static double end_after(double start, double end) {
    return fmax(end, fmax(start + shortest_span, nextafter(start, INFINITY)));
}

static bool merge_span(ergi_label *label, double start, double end) {
    ergi_span *last = label->mergeable;
    if (!last || start < last->start || end - last->start > merged_seconds)
        return false;
    /* Regions overlap when they nest or come from several threads. Launches that do must show. */
    if (start < last->end && label->names_kernel)
        return false;
    start = fmax(start, last->end);
    end = fmax(end, last->end);
    if (isnan(last->busy_seconds))
        last->busy_seconds = last->end - last->start;
    last->busy_seconds += end - start;
    last->end = end;
    return true;
}

erg_status ergi_ledger_add_span(ergi_ledger *ledger, ergi_label *label, double start, double end,
                                ergi_span **held) {
    end = end_after(start, end);
    ledger->is_window_current = false;
    if (held || !label || !merge_span(label, start, end)) {
        ergi_span *span = malloc(sizeof *span);
        ergi_tally *folded = held ? calloc(1, sizeof *folded) : NULL;
        if (!span || (held && !folded) || !ERGI_PUSH(&ledger->spans, span)) {
            free(span);
            free(folded);
            return ERGI_OUT_OF_MEMORY();
        }
        *span = (ergi_span){start, end, NAN, label, folded, true};
        if (held)
            *held = span;
        else if (label)
            label->mergeable = span;
    }
    if (label) {
        label->span_count++;
        /* Time that was folded before the span arrived still counts, as time without readings. */
        label->folded.seconds +=
            start < ledger->folded_until ? fmin(end, ledger->folded_until) - start : 0;
    }
    return ERG_OK;
}

void ergi_ledger_end_span(ergi_ledger *ledger, ergi_span *span, double end) {
    span->end = end_after(span->start, end);
    ledger->is_window_current = false;
}

void ergi_ledger_release_span(ergi_span *span) {
    free(span->folded);
    span->folded = NULL;
    if (!span->is_listed)
        free(span);
}

static int by_label_and_start(const void *a, const void *b) {
    const ergi_span *left = *(ergi_span *const *)a;
    const ergi_span *right = *(ergi_span *const *)b;
    if (left->label != right->label)
        return (uintptr_t)left->label < (uintptr_t)right->label ? -1 : 1;
    return (left->start > right->start) - (left->start < right->start);
}

/* The start of the cells that are not folded yet. */
static double open_from(const ergi_ledger *ledger) {
    return isnan(ledger->folded_until) ? -INFINITY : ledger->folded_until;
}

static erg_status fit_window(ergi_ledger *ledger, double end) {
    const uint64_t watch_key = UINT64_C(0x9e3779b97f4a7c15);
    size_t count = ledger->spans.count;
    ergi_interval *intervals = malloc((count + 1) * sizeof *intervals);
    if (!intervals)
        return ERGI_OUT_OF_MEMORY();
    if (count)
        qsort(ledger->spans.items, count, sizeof(ergi_span *), by_label_and_start);
    for (size_t i = 0; i < count; i++) {
        const ergi_span *span = ledger->spans.items[i];
        intervals[i] =
            (ergi_interval){span->start, span->end, span->label ? span->label->key : watch_key,
                            span->label, span->label && span->label->names_kernel};
    }
    const ergi_timeline *timeline = &ledger->timeline;
    double oldest =
        fmin(timeline->oldest, timeline->ticks.count ? timeline->ticks.items[0].time : NAN);
    ergi_window_bounds bounds = {fmax(oldest, open_from(ledger) - block_seconds), open_from(ledger),
                                 end, ledger->last_idle_watts};
    if (!(bounds.start < end))
        bounds.start = bounds.end = 0;
    erg_status status = ergi_window_fit(&ledger->window, timeline, intervals, count, bounds);
    free(intervals);
    return status;
}

/* The share of one label's spans, from `first` on, in the open cells and up to `until`. Moves
 * `first` past them. */
static ergi_tally claim_label(ergi_ledger *ledger, size_t *first, double until, double open_end) {
    ergi_span *const *spans = ledger->spans.items;
    const ergi_label *label = spans[*first]->label;
    ergi_claim claim = ergi_claim_start(&ledger->window, true);
    double claimed_until = -INFINITY;
    double seconds = 0;
    for (; *first < ledger->spans.count && spans[*first]->label == label; ++*first) {
        const ergi_span *span = spans[*first];
        double start = fmax(span->start, claimed_until);
        double end = isinf(span->end) ? open_end : span->end;
        if (!label || start >= end || start >= until)
            continue;
        double duty = isnan(span->busy_seconds) ? 1 : span->busy_seconds / (end - span->start);
        ergi_claim_add(&claim, start, end, duty);
        seconds += duty * fmax(0, fmin(end, until) - fmax(start, open_from(ledger)));
        claimed_until = end;
    }
    ergi_tally tally = ergi_claim_settle(&claim);
    tally.seconds = seconds;
    return tally;
}

static void drop_spans_before(ergi_ledger *ledger, double time) {
    size_t kept = 0;
    for (size_t i = 0; i < ledger->spans.count; i++) {
        ergi_span *span = ledger->spans.items[i];
        span->is_listed = span->end >= time;
        if (span->is_listed) {
            ledger->spans.items[kept++] = span;
            continue;
        }
        if (span->label && span->label->mergeable == span)
            span->label->mergeable = NULL;
        if (!span->folded)
            free(span);
    }
    ledger->spans.count = kept;
}

/* Folds the cells that end by `until`, and at least one. */
static erg_status fold(ergi_ledger *ledger, double until, double known_until) {
    ergi_window *window = &ledger->window;
    ERGI_TRY(fit_window(ledger, known_until));
    size_t end = ERGI_FIRST_FROM(&window->cells, until);
    if (end >= window->cells.count)
        return ERG_OK;
    window->end_open_cell = end + 1;
    until = window->cells.items[end].end;
    for (size_t i = 0; i < ledger->spans.count; i++) {
        ergi_span *span = ledger->spans.items[i];
        if (!span->folded || span->start >= until)
            continue;
        ergi_claim claim = ergi_claim_start(window, span->label);
        ergi_claim_add(&claim, span->start, span->end, 1);
        ergi_tally share = ergi_claim_settle(&claim);
        ergi_tally_add(span->folded, &share);
    }
    for (size_t i = 0; i < ledger->spans.count;) {
        ergi_label *label = ledger->spans.items[i]->label;
        ergi_tally share = claim_label(ledger, &i, until, INFINITY);
        if (label)
            ergi_tally_add(&label->folded, &share);
    }
    ergi_heat_learn(&ledger->folded_heat, &window->cells, window->first_open_cell,
                    window->end_open_cell);
    double kept_from = until - block_seconds;
    ledger->last_idle_watts =
        window->cells.items[ERGI_FIRST_FROM(&window->cells, kept_from)].idle_watts;
    ledger->folded_until = until;
    /* The cells of the next fit begin at a tick, which may be a little earlier. */
    kept_from -= 1.5 + ergi_response_settling(window->response, 1e-9);
    drop_spans_before(ledger, kept_from);
    ergi_timeline_forget_before(&ledger->timeline, kept_from);
    return ERG_OK;
}

erg_status ergi_ledger_add_reading(ergi_ledger *ledger, const erg_reading *reading) {
    ergi_timeline *timeline = &ledger->timeline;
    ledger->is_window_current = false;
    ERGI_TRY(ergi_timeline_add(timeline, reading));
    double known_until = timeline->newest;
    if (ergi_timeline_uses_counter(timeline))
        known_until = fmax(ergi_timeline_horizon(timeline), known_until - longest_silence);
    if (known_until >= fmax(open_from(ledger), timeline->oldest) + 2 * block_seconds)
        return fold(ledger, known_until - block_seconds, known_until);
    return ERG_OK;
}

static erg_status fit_to_date(ergi_ledger *ledger) {
    if (ledger->is_window_current)
        return ERG_OK;
    ERGI_TRY(
        fit_window(ledger, fmax(ergi_timeline_reach(&ledger->timeline), ledger->timeline.newest)));
    const ergi_window *window = &ledger->window;
    ledger->window_heat = ledger->folded_heat;
    ergi_heat_learn(&ledger->window_heat, &window->cells, window->first_open_cell,
                    window->end_open_cell);
    ledger->is_window_current = true;
    return ERG_OK;
}

static erg_energy work_energy(const ergi_ledger *ledger, const ergi_tally *tally) {
    const ergi_heat *heat = ledger->is_window_current ? &ledger->window_heat : &ledger->folded_heat;
    return ergi_tally_work_energy(tally, &ledger->timeline, ergi_heat_share(heat));
}

erg_status ergi_ledger_span_energy(ergi_ledger *ledger, const ergi_span *span, erg_energy *energy) {
    ergi_tally tally = *span->folded;
    double end = span->end;
    if (isinf(end)) {
        /* A silent sensor must show as a gap, and not as time standing still. */
        end = fmax(ergi_timeline_reach(&ledger->timeline), ledger->timeline.newest - 1.5);
        end = fmax(end, span->start);
    }
    if (span->is_listed) {
        ERGI_TRY(fit_to_date(ledger));
        ergi_claim claim = ergi_claim_start(&ledger->window, span->label);
        ergi_claim_add(&claim, span->start, end, 1);
        ergi_tally share = ergi_claim_settle(&claim);
        ergi_tally_add(&tally, &share);
    }
    tally.seconds = end - span->start;
    *energy =
        span->label ? work_energy(ledger, &tally) : ergi_tally_energy(&tally, &ledger->timeline);
    if (span->label && span->label->names_kernel && tally.concurrent_seconds > 0.05 * tally.seconds)
        energy->warnings |= ERG_WARNING_CONCURRENT;
    return ERG_OK;
}

erg_status ergi_ledger_label_energy(ergi_ledger *ledger, const ergi_label *label,
                                    erg_energy *energy) {
    ERGI_TRY(fit_to_date(ledger));
    /* The fit sorted the spans by label. */
    size_t first = 0;
    for (size_t end = ledger->spans.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if ((uintptr_t)ledger->spans.items[middle]->label < (uintptr_t)label)
            first = middle + 1;
        else
            end = middle;
    }
    ergi_tally tally = label->folded;
    if (first < ledger->spans.count && ledger->spans.items[first]->label == label) {
        double reach = ergi_timeline_reach(&ledger->timeline);
        ergi_tally share =
            claim_label(ledger, &first, INFINITY, isinf(reach) ? ledger->timeline.newest : reach);
        ergi_tally_add(&tally, &share);
    }
    *energy = work_energy(ledger, &tally);
    return ERG_OK;
}

erg_status ergi_ledger_cells(ergi_ledger *ledger, const ergi_cells **cells) {
    *cells = &ledger->window.cells;
    return fit_to_date(ledger);
}
