/* Some work's share of a window, with its error. Each cell's energy is given out whole: what the
 * fitted powers leave unexplained goes to the cell's segments in proportion to their variance.
 * Where several powers meet in a cell, work takes what the samples say of it, and the counter's
 * error goes to the background or else to the window's surplus. One claim at a time is open on a
 * window. */
#ifndef ERGI_MODEL_CLAIM_H
#define ERGI_MODEL_CLAIM_H

#include "model/tally.h"
#include "model/window.h"

typedef struct {
    ergi_window *window;
    bool is_work;
    size_t first_cell;
    size_t end_cell;
    ergi_vector seconds;  /* how its energy depends on each column's power */
    double surplus_share; /* of the window's surplus */
    ergi_aliasing_sum aliasing;
    ergi_tally tally;
} ergi_claim;

/* `is_work` is false for a span that only watches, and that wants the counter's own total. */
ergi_claim ergi_claim_start(ergi_window *window, bool is_work);

/* Adds a span; those of one claim do not overlap. The claimant had the part `duty` of it. Work
 * leaves out the replays in it. */
void ergi_claim_add_span(ergi_claim *claim, double start, double end, double duty);

void ergi_claim_add_rest(ergi_claim *claim, const ergi_segment *segment, double duty);
void ergi_claim_add_part(ergi_claim *claim, const ergi_segment *segment, const ergi_part *part);

/* Counts the open cells' readings from `start` to `end`, and notes the highest power among those
 * that show no replay. Adding a span does this itself. */
void ergi_claim_readings(ergi_tally *tally, const ergi_window *window, double start, double end);

/* Ends the claim, and returns its share. `seconds` is left to the caller. */
ergi_tally ergi_claim_settle(ergi_claim *claim);

#endif
