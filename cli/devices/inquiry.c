#include "devices/inquiry.h"

#include "common/arena.h"
#include "common/text.h"
#include "core/message.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct {
    erg_device *device;
    device_facts facts;
    pthread_t thread;
    bool has_thread;
    char *failure, *power_failure;
} inquiry;

/* Asked beside the state, so that a driver that hangs is not waited for twice. */
static void *ask_for_power(void *argument) {
    inquiry *it = argument;
    if (erg_device_power(it->device, &it->facts.watts) != ERG_OK)
        it->power_failure = text_format("%s", erg_last_error());
    return NULL;
}

static void *inquire(void *argument) {
    inquiry *it = argument;
    pthread_t thread;
    bool has_thread = pthread_create(&thread, NULL, ask_for_power, it) == 0;
    if (erg_device_get_identity(it->device, &it->facts.identity) != ERG_OK ||
        erg_device_get_info(it->device, &it->facts.info) != ERG_OK ||
        erg_device_get_state(it->device, &it->facts.state) != ERG_OK)
        it->failure = text_format("%s", erg_last_error());
    if (has_thread)
        pthread_join(thread, NULL);
    else
        ask_for_power(it);
    return NULL;
}

/* All at once, since power from a counter takes a wait, and each driver call milliseconds. */
int cli_inquire_devices(device_listing *listing, const cli_devices *all, const cli_devices *only) {
    listing->devices = arena_keep(xresize(NULL, all->count + 1, sizeof *listing->devices));
    inquiry *inquiries = xresize(NULL, all->count + 1, sizeof *inquiries);
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++) {
        if (only->count && !cli_devices_have(only, all->items[i]))
            continue;
        inquiry *it = &inquiries[count++];
        *it = (inquiry){all->items[i], .facts = {i, .identity = ERG_INIT(erg_device_identity),
                                                 .info = ERG_INIT(erg_device_info),
                                                 .state = ERG_INIT(erg_device_state)}};
        it->has_thread = pthread_create(&it->thread, NULL, inquire, it) == 0;
    }
    int status = CLI_EXIT_OK;
    for (inquiry *it = inquiries; it < inquiries + count; it++) {
        if (it->has_thread)
            pthread_join(it->thread, NULL);
        else
            inquire(it);
        if (it->failure)
            status = cli_fail("%s", it->failure);
        it->facts.no_watts_reason = intern_own(it->power_failure);
        listing->devices[listing->device_count++] = it->facts;
        free(it->failure);
    }
    free(inquiries);
    return status;
}
