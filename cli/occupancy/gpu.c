/* Which GPU the command is asked about. */
#include "common/text.h"
#include "occupancy/occupancy.h"

#include <string.h>

#define LIMIT(member)                                                                              \
    { #member, offsetof(erg_gpu_spec, member) }

static const struct {
    const char *key;
    size_t offset;
} limits[] = {
    LIMIT(warp_size),
    LIMIT(max_threads_per_block),
    LIMIT(max_warps_per_unit),
    LIMIT(max_blocks_per_unit),
    LIMIT(barriers_per_unit),
    LIMIT(barriers_per_block),
    LIMIT(partitions),
    LIMIT(registers_per_unit),
    LIMIT(registers_per_block),
    LIMIT(block_warp_granularity),
    LIMIT(registers_per_thread),
    LIMIT(register_granularity),
    LIMIT(scalar_registers_per_partition),
    LIMIT(shared_bytes_per_unit),
    LIMIT(shared_bytes_per_block),
    LIMIT(shared_bytes_without_opt_in),
    LIMIT(shared_bytes_reserved),
    LIMIT(shared_granularity_bytes),
};

static int set_limit(erg_gpu_spec *spec, const char *assignment) {
    size_t length = strcspn(assignment, "=");
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        if (strlen(limits[i].key) != length || strncmp(limits[i].key, assignment, length) != 0)
            continue;
        int64_t value;
        if (!assignment[length] || cli_parse_size(assignment + length + 1, &value) ||
            value > INT32_MAX)
            return cli_usage_error("--limit '%s': expected a number such as 64 or 48K after =",
                                   assignment);
        *(int *)((char *)spec + limits[i].offset) = (int)value;
        spec->verified = false;
        return CLI_EXIT_OK;
    }
    char keys[512] = "";
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        snprintf(strchr(keys, '\0'), sizeof keys - strlen(keys), " %s", limits[i].key);
    return cli_usage_error("--limit '%s': expected one of%s", assignment, keys);
}

int cli_occupancy_device(const cli_occupancy_request *request, erg_device **device) {
    if (request->device)
        return erg_device_find(request->device, device) ? cli_library_failure() : CLI_EXIT_OK;
    if (erg_device_default(device) != ERG_OK)
        return cli_fail("no GPU to ask about; without one, give --arch (such as sm_90) and --regs, "
                        "CUDA source, a binary or ptxas's output\n%s",
                        erg_last_error());
    return CLI_EXIT_OK;
}

static int read_device(const cli_occupancy_request *request, erg_gpu_spec *spec) {
    erg_device *device;
    int status = cli_occupancy_device(request, &device);
    if (status != CLI_EXIT_OK)
        return status;
    if (erg_device_get_spec(device, spec) != ERG_OK)
        status = cli_fail("%s; name an architecture with --arch", erg_last_error());
    erg_device_release(device);
    return status;
}

static int read_gpu(const cli_occupancy_request *request, const char *architecture,
                    erg_gpu_spec *spec) {
    if (request->architecture && strcmp(request->architecture, "custom") == 0) {
        *spec = (erg_gpu_spec){.size = sizeof *spec, .name = "custom", .units = -1};
        return CLI_EXIT_OK;
    }
    if (request->architecture)
        return erg_gpu_spec_find(request->architecture, spec)
                   ? cli_usage_error("%s", erg_last_error())
                   : CLI_EXIT_OK;
    if (architecture[0] && !request->device)
        return erg_gpu_spec_find(architecture, spec) ? cli_library_failure() : CLI_EXIT_OK;
    return read_device(request, spec);
}

int cli_occupancy_gpu(const cli_occupancy_request *request, const char *architecture,
                      erg_gpu_spec *spec) {
    *spec = ERG_INIT(erg_gpu_spec);
    int status = read_gpu(request, architecture, spec);
    for (size_t i = 0; i < request->limits.count && status == CLI_EXIT_OK; i++)
        status = set_limit(spec, request->limits.items[i]);
    if (request->units > 0)
        spec->units = request->units;
    return status;
}
