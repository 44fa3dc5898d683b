/* Divides each cell's energy among the programs on a board: idle power evenly among those that hold
 * a context, and the rest as holders.h finds. A board with one program never comes here. */
#ifndef ERGI_MODEL_SPLIT_H
#define ERGI_MODEL_SPLIT_H

#include "model/cells.h"
#include "model/holders.h"

#include <gpuerg_private.h>

typedef struct {
    double time; /* of the look that listed it */
    int program; /* one below 0 only marks a look */
} ergi_held_context;

/* Starts as {0}. */
typedef struct {
    ERGI_ARRAY(ergi_held_context) contexts;
    ergi_holders holders;
    int holder; /* of the use that comes next */
    bool is_fitted;
    double fitted_idle_watts;
    /* Its polls all have their power already, so that many windows in a row can share one fit. */
    bool is_catching_up;
    /* What a newcomer draws may show only later, so until then no cell's shares are final. */
    double learns_until;
    /* Until the measured program has been seen, one of the others may be it, by a wrong id. */
    bool has_own;
} ergi_split;

void ergi_split_free(ergi_split *split);

/* Passes over readings of other kinds, and those that make no sense. */
erg_status ergi_split_add(ergi_split *split, const erg_reading *reading);

/* Keeps about a minute of polls beyond that, for the fit. */
void ergi_split_forget_before(ergi_split *split, double time);

/* Gives the polls within the cells their power. */
void ergi_split_weigh_polls(ergi_split *split, const ergi_cells *cells);

/* Fills in each cell's `others`. The limit may be NaN. */
erg_status ergi_split_cells(ergi_split *split, ergi_cells *cells, double limit_watts);

/* Of cells that have been through ergi_split_cells(). Returns the number of processes. */
size_t ergi_split_list(const ergi_split *split, const ergi_cells *cells, double limit_watts,
                       double start, double end, erg_process_share shares[ERG_MOST_PROCESSES]);

#endif
