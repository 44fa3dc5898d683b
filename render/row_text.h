/* A result's tables for a terminal. */
#ifndef RENDER_ROW_TEXT_H
#define RENDER_ROW_TEXT_H

#include "store/result.h"

/* Its largest rows, after a blank line. Nothing for an empty one. */
void render_table(FILE *stream, const energy_result *result, table_id id);

/* Short enough for a column; in the arena. */
const char *spell_row_name(const energy_row *row);

/* The modules and the lines with the most of the steady step, if there is one. */
void render_hottest(FILE *stream, const energy_result *result);

#endif
