#include "render/watch_frame.h"

#include "common/json.h"
#include "common/text.h"
#include "render/energy.h"
#include "render/record.h"

#include <math.h>
#include <time.h>

short_text watch_time(const watch_frame *self) {
    struct tm fields;
    short_text time = {""};
    size_t length = gmtime_r(&self->time.tv_sec, &fields)
                        ? strftime(time.text, sizeof time.text, "%Y-%m-%dT%H:%M:%S", &fields)
                        : 0;
    snprintf(time.text + length, sizeof time.text - length, ".%03ldZ",
             self->time.tv_nsec / 1000000);
    return time;
}

const char *watch_process_name(const watched_device *watched, int pid) {
    for (size_t i = watched->names.count; i-- > 0;)
        if (watched->names.items[i].pid == pid)
            return watched->names.items[i].name;
    return "";
}

/* To the device's entry as they are, and to the frame with the device's name. */
static void add_warnings(json_t *frame, json_t *entry, const device_summary *device,
                         const char *failure) {
    const char *subject = device_short_id(&device->identity);
    json_set_array(entry, "warnings");
    if (*failure) {
        json_warn(entry, "no_reading", "%s", failure);
        json_warn(frame, "no_reading", "%s: %s", subject, failure);
    }
    /* All the work is other processes', and a running total always starts short. */
    uint32_t mask = ~(uint32_t)ERG_WARNING_OTHER_PROCESS;
    if (!json_is_true(json_object_get(frame, "final")))
        mask &= ~(uint32_t)ERG_WARNING_TOO_SHORT;
    /* The sensor has yet to report, which is no gap. */
    if (device->energy.seconds == 0)
        mask &= ~(uint32_t)ERG_WARNING_SENSOR_GAP;
    json_warn_energy(entry, &device->energy, mask, NULL);
    json_warn_energy(frame, &device->energy, mask, subject);
}

static void add_processes(json_t *list, const watched_device *watched) {
    for (size_t i = 0; i < watched->process_count; i++) {
        const erg_process_share *process = &watched->processes[i];
        json_t *entry = json_append_object(list);
        json_set_count(entry, "pid", process->pid);
        json_set_string(entry, "name", watch_process_name(watched, process->pid));
        json_set_number(entry, "watts", process->watts);
        json_set_number(entry, "share", process->share);
    }
}

json_t *json_of_frame(const watch_frame *self) {
    const run_summary *summary = self->summary;
    const watched_device *devices = self->devices;
    bool is_final = self->is_final;
    json_t *frame = json_result_with(summary->metadata.warnings);
    json_set_string(frame, "time", watch_time(self).text);
    json_set_flag(frame, "final", is_final);
    json_t *entries = json_set_array(frame, "devices");
    for (size_t i = 0; i < summary->device_count; i++) {
        const device_summary *device = &summary->devices[i];
        json_t *entry = json_append_object(entries);
        json_set_identity(entry, &device->identity);
        json_set_string(entry, "kind", erg_device_kind_name(device->identity.kind));
        json_set_number(entry, "watts", is_final ? NAN : watch_watts(&devices[i]));
        json_set_number(entry, "power_limit_watts", device->model.power_limit_watts);
        json_set_energy(entry, &device->energy);
        json_t *processes = json_set_array(entry, "processes");
        if (!is_final)
            add_processes(processes, &devices[i]);
        add_warnings(frame, entry, device, is_final ? "" : devices[i].failure);
    }
    return frame;
}
