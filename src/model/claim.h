/* A span's or a label's share of a window, with its error. Each cell's energy is given out whole:
 * what the fitted powers leave unexplained goes to the cell's segments in proportion to their
 * variance. Where work lies beside known background, it takes what the samples say of it, and the
 * background takes the counter's error. One claim at a time is open on a window. */
#ifndef ERGI_MODEL_CLAIM_H
#define ERGI_MODEL_CLAIM_H

#include "model/tally.h"
#include "model/window.h"

typedef struct {
    ergi_window *window;
    bool is_work;
    size_t first_cell;
    size_t end_cell;
    double class_seconds[ERGI_MAX_CLASSES];
    ergi_tally tally;
} ergi_claim;

/* `is_work` is false for a span that only watches, and that wants the counter's own total. */
ergi_claim ergi_claim_start(ergi_window *window, bool is_work);

/* Adds a stretch; those of one claim do not overlap. The claimant had the part `duty` of it. */
void ergi_claim_add(ergi_claim *claim, double start, double end, double duty);

/* Ends the claim, and returns its share. `seconds` is left to the caller. */
ergi_tally ergi_claim_settle(ergi_claim *claim);

#endif
