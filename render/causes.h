/* A row's causes, as text. */
#ifndef RENDER_CAUSES_H
#define RENDER_CAUSES_H

#include "store/row.h"

#include <stdio.h>

/* A stacked bar of letters, or nothing for a row without causes. */
void render_causes_bar(FILE *stream, const energy_row *row);

/* A line with each cause's letter and share, or nothing. */
void render_causes(FILE *stream, const energy_row *row);

#endif
