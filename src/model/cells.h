/* A stretch of the timeline cut into cells of known energy, about one tick long. Where ticks were
 * not read, the samples divide the counter's total; where the counter is silent they stand in. */
#ifndef ERGI_MODEL_CELLS_H
#define ERGI_MODEL_CELLS_H

#include "model/timeline.h"

typedef enum { ERGI_CELL_UNKNOWN, ERGI_CELL_COUNTED, ERGI_CELL_SAMPLED } ergi_cell_source;

/* What other programs drew in a cell: see split.h. */
typedef struct {
    double idle_watts;
    double work_watts;
    double bias_watts; /* a standard deviation */
    double variance_per_second;
} ergi_others;

typedef struct {
    double end; /* first, for ergi_first_from() */
    double start;
    ergi_cell_source source;
    bool is_tick; /* from one step of the counter to the next */

    double joules;
    double edge_error;     /* of the energy counted by `end`: one cell's gain is the next's loss */
    double start_error;    /* likewise by `start`, if that is a tick */
    double own_error;      /* of this cell's energy alone; all are standard deviations */
    double time_error;     /* of each edge, where polls placed it and so set the cell's length */
    double sampled_joules; /* the samples' integral; NaN where they do not cover the cell */
    double read_rate;      /* how often the counter was read, a second; 0 unless it is counted */
    double idle_watts;     /* see idle.h */
    ergi_others others;
    uint32_t warnings;
} ergi_cell;

typedef ERGI_ARRAY(ergi_cell) ergi_cells;

/* Replaces `cells` by adjoining ones that cover `start` to `end`. One of their edges is `cut`, if
 * that lies between. */
erg_status ergi_cells_build(ergi_cells *cells, const ergi_timeline *timeline, double start,
                            double cut, double end);

static inline double ergi_cell_seconds(const ergi_cell *cell) {
    return cell->end - cell->start;
}

static inline double ergi_cell_watts(const ergi_cell *cell) {
    return cell->joules / ergi_cell_seconds(cell);
}

#endif
