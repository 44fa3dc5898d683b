#include "devices/inquiry.h"

#include "common/json.h"
#include "common/text.h"
#include "core/message.h"
#include "render/energy.h"

#include <pthread.h>
#include <stdlib.h>

static void add_identity(json_t *entry, const erg_device_identity *identity) {
    json_set_string(entry, "name", identity->name);
    json_set_string(entry, "vendor", erg_vendor_name(identity->vendor));
    json_set_string(entry, "kind", erg_device_kind_name(identity->kind));
    json_set_string(entry, "unique_id", identity->unique_id);
    json_set_string(entry, "uuid", identity->uuid);
    json_set_string(entry, "pci", identity->pci);
    json_set_string(entry, "board_id", identity->board_id);
    json_set_string(entry, "driver_version", identity->driver_version);
}

static void add_info(json_t *entry, const erg_device_info *info) {
    json_set_string(entry, "framework",
                    info->frameworks ? erg_framework_name(info->framework) : "");
    json_t *frameworks = json_set_array(entry, "frameworks");
    for (unsigned bit = 1; bit && bit <= info->frameworks; bit <<= 1)
        if (info->frameworks & bit)
            json_array_append_new(frameworks, json_string(erg_framework_name(bit)));
    json_set_count(entry, "memory_total_bytes", info->memory_total_bytes);
    json_set_count(entry, "memory_free_bytes", info->memory_free_bytes);
    json_set_count(entry, "compute_units", info->compute_units);
    json_set_count(entry, "max_work_group_size", info->max_work_group_size);
    json_set_string(entry, "compute_capability", info->compute_capability);
    json_set_flag(entry, "fp64", info->fp64);
}

static void add_state(json_t *entry, const erg_device_state *state) {
    json_set_number(entry, "power_limit_watts", state->power_limit_watts);
    json_set_number(entry, "temperature_celsius", state->temperature_celsius);
    json_set_number(entry, "core_clock_hertz", state->core_clock_hertz);
    json_set_number(entry, "memory_clock_hertz", state->memory_clock_hertz);
    json_set_number(entry, "utilization", state->utilization);
    json_set_flag(entry, "throttled", state->throttled);
}

static erg_method method_of(const erg_device_identity *identity, const erg_device_info *info) {
    if (identity->sensor[0])
        return identity->has_counter ? ERG_METHOD_COUNTER : ERG_METHOD_SAMPLES;
    return info->frameworks ? ERG_METHOD_MODELLED : ERG_METHOD_NONE;
}

static void add_sensor(json_t *entry, const erg_device_identity *identity,
                       const erg_device_info *info) {
    json_set_string(entry, "sensor", identity->sensor);
    json_set_method(entry, method_of(identity, info));
    json_set_flag(entry, "shares_sensor", identity->sensor[0] ? identity->shares_sensor : -1);
    json_set_flag(entry, "includes_cpu", identity->sensor[0] ? identity->includes_cpu : -1);
}

/* Asked beside the state, so that a driver that hangs is not waited for twice. */
typedef struct {
    erg_device *device;
    double watts;
    char *failure;
} power_question;

static void *ask_for_power(void *argument) {
    power_question *it = argument;
    if (erg_device_power(it->device, &it->watts) != ERG_OK)
        it->failure = text_format("%s", erg_last_error());
    return NULL;
}

typedef struct {
    erg_device *device;
    json_t *entry;
    pthread_t thread;
    bool has_thread;
    char *failure;
} inquiry;

static void *inquire(void *argument) {
    inquiry *it = argument;
    erg_device_identity identity = ERG_INIT(erg_device_identity);
    erg_device_info info = ERG_INIT(erg_device_info);
    erg_device_state state = ERG_INIT(erg_device_state);
    power_question power = {.device = it->device};
    pthread_t thread;
    bool has_thread = pthread_create(&thread, NULL, ask_for_power, &power) == 0;
    if (erg_device_get_identity(it->device, &identity) != ERG_OK ||
        erg_device_get_info(it->device, &info) != ERG_OK ||
        erg_device_get_state(it->device, &state) != ERG_OK)
        it->failure = text_format("%s", erg_last_error());
    if (has_thread)
        pthread_join(thread, NULL);
    else
        ask_for_power(&power);
    if (!it->failure) {
        add_identity(it->entry, &identity);
        add_info(it->entry, &info);
        add_sensor(it->entry, &identity, &info);
        json_set_number(it->entry, "watts", power.watts);
        json_set_string(it->entry, "no_watts_reason", power.failure ? power.failure : "");
        add_state(it->entry, &state);
    }
    free(power.failure);
    return NULL;
}

/* All at once, since power from a counter takes a wait, and each driver call milliseconds. */
int cli_inquire_devices(json_t *result, const cli_devices *all, const cli_devices *only) {
    json_t *devices = json_set_array(result, "devices");
    inquiry *inquiries = xresize(NULL, all->count + 1, sizeof *inquiries);
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++) {
        if (only->count && !cli_devices_have(only, all->items[i]))
            continue;
        inquiry *it = &inquiries[count++];
        *it = (inquiry){.device = all->items[i], .entry = json_append_object(devices)};
        json_set_count(it->entry, "index", (int64_t)i);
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
        free(it->failure);
    }
    free(inquiries);
    return status;
}
