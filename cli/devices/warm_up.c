#include "devices/warm_up.h"

#include <gpuerg/power.h>

#include <stdlib.h>

static void gather(cli_warm_up *warm_up, erg_device_scope scope) {
    size_t room = LIMIT_WARMED - warm_up->count;
    size_t count = 0;
    erg_device_list(scope, warm_up->devices + warm_up->count, room, &count);
    warm_up->count += count < room ? count : room;
}

/* NVIDIA's and AMD's GPUs give their power at once. */
static void *read_counters(void *argument) {
    const cli_warm_up *warm_up = argument;
    for (size_t i = 0; i < warm_up->count; i++) {
        erg_device_identity identity = ERG_INIT(erg_device_identity);
        double watts;
        if (erg_device_get_identity(warm_up->devices[i], &identity) == ERG_OK &&
            (identity.kind == ERG_DEVICE_CPU || identity.vendor == ERG_VENDOR_INTEL))
            erg_device_power(warm_up->devices[i], &watts);
    }
    return NULL;
}

void cli_warm_up_start(cli_warm_up *warm_up) {
    *warm_up = (cli_warm_up){0};
    gather(warm_up, ERG_DEVICES_MEASURABLE_CPUS);
    /* With this variable, listing GPUs before CUDA is up could start CUDA twice. */
    if (!getenv("CUDA_VISIBLE_DEVICES"))
        gather(warm_up, ERG_DEVICES_MEASURABLE_GPUS);
    warm_up->has_thread = pthread_create(&warm_up->thread, NULL, read_counters, warm_up) == 0;
}

void cli_warm_up_finish(cli_warm_up *warm_up) {
    if (warm_up->has_thread)
        pthread_join(warm_up->thread, NULL);
    for (size_t i = 0; i < warm_up->count; i++)
        erg_device_release(warm_up->devices[i]);
}
