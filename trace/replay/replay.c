#include "replay/replay.h"

#include "log.h"
#include "replay/keys.h"
#include "replay/permit.h"

#include <stdlib.h>

static bool is_on;

bool ergi_replay_start(void) {
    const char *setting = secure_getenv(ERG_REPLAY_VARIABLE);
    if (!setting || !setting[0])
        return false;
    char *end = NULL;
    long long milliseconds = strtoll(setting, &end, 10);
    is_on = !*end && milliseconds > 0 && milliseconds <= INT32_MAX;
    if (is_on)
        ergi_permit_set_budget(1e-3 * (double)milliseconds);
    else
        ergi_notify("replay_stopped",
                    ERG_REPLAY_VARIABLE " is \"%s\", not a number of milliseconds", setting);
    return is_on;
}

uint32_t ergi_replay_key_of(const char *name, const erg_channel_kernel *kernel) {
    if (!is_on)
        return 0;
    uint64_t shape = ergi_shape_of(name, kernel->grid, kernel->block, kernel->dynamic_shared_bytes);
    return ergi_keys_add(shape, kernel);
}

void ergi_replay_choose(void) {
    if (is_on && !ergi_permit_reason_to_stop())
        ergi_keys_choose(ergi_permit_seconds_left(), ergi_permit_overhead());
}

void ergi_replay_finish(void) {
    if (!is_on)
        return;
    double seconds_left = ergi_permit_seconds_left();
    size_t count =
        ergi_keys_finish(ergi_permit_reason_to_stop(), seconds_left, ergi_permit_overhead());
    ergi_log("%zu keys were measured, with %.0f ms left", count, seconds_left * 1e3);
}
