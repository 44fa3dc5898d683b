#include "bench/result.h"

#include "core/devices.h"

#include <math.h>

energy_result cli_bench_result(const cli_workload *workload, const erg_energy *per_launch,
                               const erg_benchmark_stats *stats) {
    energy_result result = result_create(IN_BENCHMARK);
    energy_row *total = result_total(&result);
    erg_device_identity identity = cli_identity_of(workload->device);
    *total = row_of(*per_launch);
    row_describe_device(total, &identity);
    result.warnings = total->warnings;
    if (workload->zero_constants[0])
        warnings_add(&result.warnings, "zero_constant", ZERO_CONSTANT_MESSAGE,
                     workload->zero_constants);
    double flops = workload->flops > 0 ? workload->flops : NAN;
    double bytes = workload->bytes > 0 ? workload->bytes : NAN;
    result.benchmark = (benchmark_facts){
        .label = "",
        .kernel = erg_kernel_name(workload->kernel),
        .framework = erg_framework_name(erg_context_framework(workload->context)),
        .device = total,
        .grid = dimensions_of(workload->range.grid),
        .block = dimensions_of(workload->range.block),
        .seconds_error = stats->seconds_error,
        .min_seconds = stats->min_seconds,
        .max_seconds = stats->max_seconds,
        .warmup_seconds = stats->warmup_seconds,
        .measuring_seconds = stats->measuring_seconds,
        .launches = stats->launches,
        .batch_launches = stats->batch_launches,
        .flops = flops,
        .flops_per_second = flops / per_launch->seconds,
        .flops_per_joule = flops / per_launch->joules,
        .bytes = bytes,
        .bytes_per_second = bytes / per_launch->seconds,
        .bytes_per_joule = bytes / per_launch->joules,
    };
    return result;
}
