#include "core/efficient.h"

#include "core/message.h"
#include "render/calibration.h"

#include <signal.h>
#include <string.h>

/* The drivers' threads inherit the mask, and must not take signals that a command waits for. */
static erg_status find(erg_bound bound, erg_device **device, erg_efficiency *efficiency) {
    sigset_t all;
    sigset_t original;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &original);
    erg_status status = erg_device_most_efficient(bound, device, efficiency);
    pthread_sigmask(SIG_SETMASK, &original, NULL);
    return status;
}

static int resolve(erg_bound bound, const char **selector) {
    static erg_device_identity identity = {.size = sizeof identity};
    erg_device *device;
    erg_efficiency efficiency = ERG_INIT(erg_efficiency);
    if (find(bound, &device, &efficiency) != ERG_OK)
        return cli_library_failure();
    erg_device_get_identity(device, &identity);
    erg_device_release(device);
    *selector = identity.unique_id;
    if (efficiency.basis != ERG_EFFICIENCY_MEASURED)
        cli_note("chose %s, whose efficiency for %s-bound work is %s; `gpuerg calibrate` "
                 "measures it where there is a sensor",
                 identity.name, bound_name(bound), erg_efficiency_basis_name(efficiency.basis));
    return CLI_EXIT_OK;
}

int cli_resolve_efficient(const char **selector) {
    static const char prefix[] = "efficient:";
    if (*selector && strcmp(*selector, "efficient") == 0)
        return resolve(ERG_BOUND_COMPUTE, selector);
    if (!*selector || strncmp(*selector, prefix, strlen(prefix)) != 0)
        return CLI_EXIT_OK;
    for (erg_bound bound = ERG_BOUND_COMPUTE; bound <= ERG_BOUND_MEMORY; bound++)
        if (strcmp(*selector + strlen(prefix), bound_name(bound)) == 0)
            return resolve(bound, selector);
    return cli_usage_error("--device '%s': expected efficient:compute or efficient:memory",
                           *selector);
}
