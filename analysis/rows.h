/* The one way to add rows up, and to group them. */
#ifndef ANALYSIS_ROWS_H
#define ANALYSIS_ROWS_H

#include "store/row.h"

typedef enum {
    SIDE_BY_SIDE, /* devices over the same time: their watts add up */
    IN_TURN,      /* work, wherever it ran: its times add up, and the watts are one device's */
} addition;

/* IN_TURN for energies alone. Start from unknown_energy(0). */
void energy_append(erg_energy *sum, const erg_energy *part);

/* Leaves one of that many equal parts. */
void energy_divide(erg_energy *energy, double parts);

/* Each member by its own rule. A tag stays where all the rows have the same. Errors are added as
 * those of different devices or times; rows of one fit are better added by its estimator. */
energy_row rows_add(const energy_row *rows, size_t count, addition how);

typedef energy_row (*row_reducer)(const energy_row *rows, size_t count, const void *user);

/* Replaces the rows that agree in a set of tags by what `reduce` makes of them, in the place of the
 * first. Without `reduce`, that is their sum IN_TURN. */
void table_group(row_table *table, unsigned tags, row_reducer reduce, const void *user);

void table_add_all(row_table *table, const row_table *more);

/* Largest first; where the energy is unknown, by time. */
void table_sort(row_table *table);

#endif
