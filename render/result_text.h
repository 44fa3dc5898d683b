/* A result for a terminal, without its warnings. */
#ifndef RENDER_RESULT_TEXT_H
#define RENDER_RESULT_TEXT_H

#include "store/result.h"

void render_result_text(FILE *stream, const energy_result *result);

#endif
