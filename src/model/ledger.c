#include "model/ledger.h"

#include "base/error.h"
#include "model/claim.h"

#include <stdlib.h>

/* Spans of one label that lie within this time become one, which bounds the cost of a flood. */
static const double merged_seconds = 0.001;
/* The clock's resolution: a span that began and ended within one step of it still took time. */
static const double shortest_span = 2e-9;

void ergi_ledger_free(ergi_ledger *ledger) {
    for (size_t i = 0; i < ledger->spans.count; i++)
        free(ledger->spans.items[i]);
    free(ledger->spans.items);
    ergi_estimator_free(&ledger->estimator);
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
    ledger->estimator.is_window_current = false;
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
        label->folded.seconds += fmax(0, fmin(end, ledger->estimator.folded_until) - start);
    }
    return ERG_OK;
}

void ergi_ledger_end_span(ergi_ledger *ledger, ergi_span *span, double end) {
    span->end = end_after(span->start, end);
    ledger->estimator.is_window_current = false;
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

static erg_status cut(void *work, ergi_window *window, double start, double end) {
    ergi_ledger *ledger = work;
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
    erg_status status = ergi_segments_build(&window->segments, intervals, count, start, end);
    free(intervals);
    return status;
}

static double own_seconds(const ergi_ledger *ledger, double start, double end) {
    return fmax(0, end - start - ergi_periods_overlap(&ledger->estimator.replays, start, end));
}

/* The share of one label's spans, from `first` on, in the open cells and up to `until`. Moves
 * `first` past them. */
static ergi_tally claim_label(ergi_ledger *ledger, size_t *first, double until, double open_end) {
    ergi_span *const *spans = ledger->spans.items;
    const ergi_label *label = spans[*first]->label;
    ergi_claim claim = ergi_claim_start(&ledger->estimator.window, true);
    double claimed_until = -INFINITY;
    double seconds = 0;
    for (; *first < ledger->spans.count && spans[*first]->label == label; ++*first) {
        const ergi_span *span = spans[*first];
        double start = fmax(span->start, claimed_until);
        double end = isinf(span->end) ? open_end : span->end;
        if (!label || start >= end || start >= until)
            continue;
        double duty = isnan(span->busy_seconds) ? 1 : span->busy_seconds / (end - span->start);
        ergi_claim_add_span(&claim, start, end, duty);
        seconds += duty * own_seconds(ledger, fmax(start, ledger->estimator.folded_until),
                                      fmin(end, until));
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

static erg_status fold(void *work, ergi_window *window, double until, double kept_from) {
    ergi_ledger *ledger = work;
    for (size_t i = 0; i < ledger->spans.count; i++) {
        ergi_span *span = ledger->spans.items[i];
        if (!span->folded || span->start >= until)
            continue;
        ergi_claim claim = ergi_claim_start(window, span->label);
        ergi_claim_add_span(&claim, span->start, span->end, 1);
        ergi_tally share = ergi_claim_settle(&claim);
        ergi_tally_add(span->folded, &share);
    }
    for (size_t i = 0; i < ledger->spans.count;) {
        ergi_label *label = ledger->spans.items[i]->label;
        ergi_tally share = claim_label(ledger, &i, until, INFINITY);
        if (label)
            ergi_tally_add(&label->folded, &share);
    }
    drop_spans_before(ledger, kept_from);
    return ERG_OK;
}

erg_status ergi_ledger_init(ergi_ledger *ledger, const erg_sensor_model *model) {
    static const ergi_work_ops ops = {.cut = cut, .fold = fold};
    *ledger = (ergi_ledger){0};
    ergi_estimator_init(&ledger->estimator, &ledger->timeline, &ops, ledger);
    return ergi_timeline_init(&ledger->timeline, model);
}

erg_status ergi_ledger_add_reading(ergi_ledger *ledger, const erg_reading *reading) {
    return ergi_estimator_add_reading(&ledger->estimator, reading);
}

static erg_status span_energy(ergi_ledger *ledger, const ergi_span *span, bool wants_own,
                              erg_energy *energy) {
    ergi_tally tally = *span->folded;
    double end = span->end;
    if (isinf(end)) {
        /* A silent sensor must show as a gap, and not as time standing still. */
        end = fmax(ergi_timeline_reach(&ledger->timeline), ledger->timeline.newest - 1.5);
        end = fmax(end, span->start);
    }
    if (span->is_listed) {
        ERGI_TRY(ergi_estimator_update(&ledger->estimator));
        ergi_claim claim = ergi_claim_start(&ledger->estimator.window, span->label);
        ergi_claim_add_span(&claim, span->start, end, 1);
        ergi_tally share = ergi_claim_settle(&claim);
        ergi_tally_add(&tally, &share);
    }
    tally.seconds = span->label ? own_seconds(ledger, span->start, end) : end - span->start;
    *energy = span->label ? ergi_estimator_work_energy(&ledger->estimator, &tally)
                          : ergi_tally_energy(&tally, &ledger->timeline);
    if (wants_own && !span->label)
        *energy = ergi_estimator_own(&ledger->estimator, &tally, *energy);
    if (span->label && span->label->names_kernel && tally.concurrent_seconds > 0.05 * tally.seconds)
        energy->warnings |= ERG_WARNING_CONCURRENT;
    return ERG_OK;
}

erg_status ergi_ledger_span_energy(ergi_ledger *ledger, const ergi_span *span, erg_energy *energy) {
    return span_energy(ledger, span, false, energy);
}

erg_status ergi_ledger_own_energy(ergi_ledger *ledger, const ergi_span *span, erg_energy *energy) {
    return span_energy(ledger, span, true, energy);
}

erg_status ergi_ledger_label_energy(ergi_ledger *ledger, const ergi_label *label,
                                    erg_energy *energy) {
    ERGI_TRY(ergi_estimator_update(&ledger->estimator));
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
    *energy = ergi_estimator_work_energy(&ledger->estimator, &tally);
    return ERG_OK;
}

erg_status ergi_ledger_cells(ergi_ledger *ledger, const ergi_cells **cells) {
    *cells = &ledger->estimator.window.cells;
    return ergi_estimator_update(&ledger->estimator);
}
