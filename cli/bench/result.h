/* The result of a benchmark, and how it is shown. */
#ifndef CLI_BENCH_RESULT_H
#define CLI_BENCH_RESULT_H

#include "bench/workload.h"
#include "core/output.h"

#include <gpuerg/benchmark.h>

json_t *cli_bench_result(const cli_workload *workload, const erg_energy *per_launch,
                         const erg_benchmark_stats *stats);

void cli_set_dimensions(json_t *result, const char *key, const uint32_t dimensions[3]);

extern const json_views cli_bench_views;

#endif
