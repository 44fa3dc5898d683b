#ifndef RENDER_BENCHMARK_TEXT_H
#define RENDER_BENCHMARK_TEXT_H

#include "store/result.h"

void render_benchmark_text(FILE *stream, const energy_result *result);

#endif
