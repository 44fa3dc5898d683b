/* The public face of a ledger. */
#include "base/error.h"
#include "base/sized.h"
#include "model/ledger.h"

#include <gpuerg_private.h>

#include <stdlib.h>

struct erg_analysis {
    ergi_ledger ledger;
    ergi_labels labels;
    ERGI_ARRAY(ergi_span *) held;
};

erg_status erg_analysis_create(const erg_sensor_model *model, erg_analysis **analysis) {
    ERGI_REQUIRE(analysis);
    *analysis = NULL;
    ERGI_REQUIRE(model);
    erg_sensor_model whole;
    ERGI_TRY(ERGI_SIZED_READ(&whole, model));
    erg_analysis *created = calloc(1, sizeof *created);
    if (!created)
        return ERGI_OUT_OF_MEMORY();
    erg_status status = ergi_ledger_init(&created->ledger, &whole);
    if (status != ERG_OK) {
        free(created);
        return status;
    }
    *analysis = created;
    return ERG_OK;
}

void erg_analysis_destroy(erg_analysis *analysis) {
    if (!analysis)
        return;
    for (size_t i = 0; i < analysis->held.count; i++)
        ergi_ledger_release_span(analysis->held.items[i]);
    free(analysis->held.items);
    ergi_ledger_free(&analysis->ledger);
    ergi_labels_free(&analysis->labels);
    free(analysis);
}

erg_status erg_analysis_add_readings(erg_analysis *analysis, const erg_reading *readings,
                                     size_t count) {
    ERGI_REQUIRE(analysis);
    if (count)
        ERGI_REQUIRE(readings);
    for (size_t i = 0; i < count; i++)
        ERGI_TRY(ergi_ledger_add_reading(&analysis->ledger, &readings[i]));
    return ERG_OK;
}

static erg_status check_times(const char *what, double start, double end) {
    if (isfinite(start) && isfinite(end) && start <= end)
        return ERG_OK;
    return ERGI_INVALID("a %s cannot run from %g s to %g s", what, start, end);
}

erg_status erg_analysis_add_replay(erg_analysis *analysis, double start, double end) {
    ERGI_REQUIRE(analysis);
    ERGI_TRY(check_times("replay", start, end));
    return ergi_estimator_add_replay(&analysis->ledger.estimator, start, end);
}

erg_status erg_analysis_add_span(erg_analysis *analysis, const char *label, double start,
                                 double end, size_t *id) {
    ERGI_REQUIRE(analysis);
    ERGI_TRY(check_times("span", start, end));
    ergi_label *interned = NULL;
    if (label)
        ERGI_TRY(ergi_labels_intern(&analysis->labels, label, &interned));
    if (!id)
        return ergi_ledger_add_span(&analysis->ledger, interned, start, end, NULL);
    if (!ERGI_RESERVE(&analysis->held, analysis->held.count + 1))
        return ERGI_OUT_OF_MEMORY();
    ERGI_TRY(ergi_ledger_add_span(&analysis->ledger, interned, start, end,
                                  &analysis->held.items[analysis->held.count]));
    *id = analysis->held.count++;
    return ERG_OK;
}

static erg_status span_energy(erg_analysis *analysis, size_t id, bool wants_own,
                              erg_energy *energy) {
    ERGI_REQUIRE(analysis);
    if (id >= analysis->held.count)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "the analysis has no span %zu", id);
    erg_energy result;
    ERGI_TRY((wants_own ? ergi_ledger_own_energy : ergi_ledger_span_energy)(
        &analysis->ledger, analysis->held.items[id], &result));
    return ERGI_SIZED_WRITE(energy, &result);
}

erg_status erg_analysis_span_energy(erg_analysis *analysis, size_t id, erg_energy *energy) {
    return span_energy(analysis, id, false, energy);
}

erg_status erg_analysis_own_energy(erg_analysis *analysis, size_t id, erg_energy *energy) {
    return span_energy(analysis, id, true, energy);
}

erg_status erg_analysis_label_energy(erg_analysis *analysis, const char *label, erg_energy *energy,
                                     int64_t *spans) {
    ERGI_REQUIRE(analysis);
    ERGI_REQUIRE(label);
    ergi_label *found;
    ERGI_TRY(ergi_labels_find(&analysis->labels, label, &found));
    erg_energy result;
    ERGI_TRY(ergi_ledger_label_energy(&analysis->ledger, found, &result));
    if (spans)
        *spans = found->span_count;
    return ERGI_SIZED_WRITE(energy, &result);
}

erg_status erg_analysis_label_list(erg_analysis *analysis, const char **labels, size_t capacity,
                                   size_t *count) {
    ERGI_REQUIRE(analysis);
    return ergi_labels_list(&analysis->labels, labels, capacity, count);
}
