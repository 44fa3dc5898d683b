/* Asks the library about one kernel. */
#include "common/json.h"
#include "occupancy/occupancy.h"
#include "render/occupancy.h"

#include <math.h>

#define DEFAULT_LATENCY_SECONDS 380e-9 /* an H100's */
enum { DEFAULT_BYTES_PER_THREAD = 8 };

static double given_or(double value, double otherwise) {
    return isnan(value) ? otherwise : value;
}

/* `threads` is NaN where the GPU's size is unknown. */
static erg_status add_bandwidth(const cli_occupancy_request *request, double occupancy,
                                double threads, json_t *entry) {
    erg_memory_traffic traffic = request->traffic;
    traffic.peak_bytes_per_second = request->peak_gigabytes_per_second * 1e9;
    traffic.threads = threads;
    traffic.intensity = given_or(traffic.intensity, 1);
    traffic.latency_seconds = given_or(traffic.latency_seconds, DEFAULT_LATENCY_SECONDS);
    traffic.bytes_per_thread = given_or(traffic.bytes_per_thread, DEFAULT_BYTES_PER_THREAD);
    double plain = NAN;
    double hiding = NAN;
    erg_status status =
        erg_bandwidth_plain(occupancy, traffic.peak_bytes_per_second, traffic.intensity, &plain);
    if (status == ERG_OK && !isnan(threads))
        status = erg_bandwidth_latency_hiding(&traffic, &hiding);
    json_set_number(entry, "plain_bytes_per_second", plain);
    json_set_number(entry, "latency_hiding_bytes_per_second", hiding);
    json_set_number(entry, "latency_seconds", traffic.latency_seconds);
    json_set_number(entry, "bytes_per_thread", traffic.bytes_per_thread);
    return status;
}

static void add_warnings(const cli_occupancy_request *request, const erg_gpu_spec *spec,
                         const erg_occupancy *found, json_t *result) {
    if (!spec->verified)
        json_warn(result, "unverified", "unverified: %s",
                  request->limits.count ? "these limits are your own"
                                        : "this follows Intel's published rules, and has been "
                                          "checked against no device or compiler");
    if (found->needs_opt_in && found->blocks_per_unit > 0)
        json_warn(result, "needs_opt_in",
                  "more than %d bytes of shared memory must be dynamic, and need "
                  "cudaFuncAttributeMaxDynamicSharedMemorySize set before the launch",
                  spec->shared_bytes_without_opt_in);
}

int cli_occupancy_analyse(const cli_occupancy_request *request, const erg_gpu_spec *spec,
                          erg_kernel_demand demand, json_t *entry, json_t *result) {
    erg_best_block best = ERG_INIT(erg_best_block);
    if (erg_occupancy_best_block(spec, &demand, &best) != ERG_OK)
        return cli_usage_error("%s", erg_last_error());
    /* Where no size launches, the smallest shows why. */
    if (!demand.threads_per_block)
        demand.threads_per_block =
            best.threads_per_block ? best.threads_per_block : spec->warp_size;
    erg_occupancy found = ERG_INIT(erg_occupancy);
    if (erg_occupancy_compute(spec, &demand, &found) != ERG_OK)
        return cli_library_failure();

    add_warnings(request, spec, &found, result);
    if (json_set_occupancy(entry, spec, &demand, &found, &best) != ERG_OK)
        return cli_library_failure();
    double threads = spec->units > 0
                         ? (double)spec->units * found.blocks_per_unit * demand.threads_per_block
                         : NAN;
    if (!isnan(request->peak_gigabytes_per_second) &&
        add_bandwidth(request, found.occupancy, threads, entry) != ERG_OK)
        return cli_usage_error("%s", erg_last_error());
    if (request->plot)
        occupancy_add_curves(spec, &demand, entry);
    return CLI_EXIT_OK;
}
