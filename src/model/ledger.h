/* One device's timeline and the spans on it, as the estimator's work: what it folds goes to the
 * tallies of the spans and their labels. Not thread-safe. */
#ifndef ERGI_MODEL_LEDGER_H
#define ERGI_MODEL_LEDGER_H

#include "model/estimator.h"
#include "model/labels.h"

struct ergi_span {
    double start;
    double end;          /* infinity while it is open */
    double busy_seconds; /* NaN, unless it stands for several short spans and the gaps between */
    ergi_label *label;   /* NULL for a span that only watches */
    ergi_tally *folded;  /* NULL once nobody holds it */
    bool is_listed;
};

typedef struct {
    ergi_timeline timeline;
    ERGI_ARRAY(ergi_span *) spans; /* those that unfolded cells may depend on */
    ergi_estimator estimator;
} ergi_ledger;

/* The ledger stays where it is from here on. */
erg_status ergi_ledger_init(ergi_ledger *ledger, const erg_sensor_model *model);

/* Release the held spans first. */
void ergi_ledger_free(ergi_ledger *ledger);

erg_status ergi_ledger_add_reading(ergi_ledger *ledger, const erg_reading *reading);

/* With a NULL `held`, the span only counts towards its label. */
erg_status ergi_ledger_add_span(ergi_ledger *ledger, ergi_label *label, double start, double end,
                                ergi_span **held);
void ergi_ledger_end_span(ergi_ledger *ledger, ergi_span *span, double end);
void ergi_ledger_release_span(ergi_span *span);

/* From the readings so far. An open span counts as far as they reach. */
erg_status ergi_ledger_span_energy(ergi_ledger *ledger, const ergi_span *span, erg_energy *energy);
/* The same, but even of a span that only watches it leaves out other programs' energy. */
erg_status ergi_ledger_own_energy(ergi_ledger *ledger, const ergi_span *span, erg_energy *energy);
erg_status ergi_ledger_label_energy(ergi_ledger *ledger, const ergi_label *label,
                                    erg_energy *energy);

/* The latest cells, with their idle power. Valid until the ledger changes. */
erg_status ergi_ledger_cells(ergi_ledger *ledger, const ergi_cells **cells);

#endif
