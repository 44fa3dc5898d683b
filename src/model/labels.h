/* The labels used on a device, each stored once. Not thread-safe. */
#ifndef ERGI_MODEL_LABELS_H
#define ERGI_MODEL_LABELS_H

#include "base/table.h"
#include "model/tally.h"

/* Labels beyond this many count as one, so that numbered labels cannot exhaust memory. */
enum { ERGI_MAX_LABELS = 16384, ERGI_MAX_LABEL_BYTES = 4096 };
#define ERGI_OTHER_LABELS "(other labels)"

typedef struct ergi_span ergi_span;

typedef struct {
    /* These belong to the ledger: */
    ergi_tally folded;
    int64_t span_count;
    bool names_kernel;
    ergi_span *mergeable; /* its latest span, if later short ones may join that */
    /* This belongs to the tracker: */
    bool has_lost_spans;
    /* These never change: */
    uint64_t key;
    char name[];
} ergi_label;

/* Starts as {0}. */
typedef struct {
    ERGI_ARRAY(ergi_label *) in_order;
    ergi_table numbers; /* places in that, from 1 */
} ergi_labels;

void ergi_labels_free(ergi_labels *labels);

/* The label stays where it is until the table is freed. */
erg_status ergi_labels_intern(ergi_labels *labels, const char *name, ergi_label **label);
erg_status ergi_labels_find(const ergi_labels *labels, const char *name, ergi_label **label);

/* As erg_label_list(). */
erg_status ergi_labels_list(const ergi_labels *labels, const char **names, size_t capacity,
                            size_t *count);

#endif
