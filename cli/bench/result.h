/* The result of a benchmark. */
#ifndef CLI_BENCH_RESULT_H
#define CLI_BENCH_RESULT_H

#include "bench/workload.h"
#include "store/result.h"

#include <gpuerg/benchmark.h>

energy_result cli_bench_result(const cli_workload *workload, const erg_energy *per_launch,
                               const erg_benchmark_stats *stats);

#endif
