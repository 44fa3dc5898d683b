#include "measure/meter.h"

#include "base/error.h"
#include "measure/calibration_store.h"
#include "model/energy.h"

#include <stdlib.h>

/* Every meter, so that none reads a sensor while exit() takes the drivers down. */
static pthread_mutex_t meters_lock = PTHREAD_MUTEX_INITIALIZER;
static ergi_meter *meters;
/* Those whose sampler had not come back from the driver when they were destroyed. */
static ergi_meter *stuck_meters;

static void stop_at_exit(void) {
    pthread_mutex_lock(&meters_lock);
    for (ergi_meter *meter = meters; meter; meter = meter->next)
        meter->is_left_to_exit = true;
    ergi_meter *first = meters;
    pthread_mutex_unlock(&meters_lock);
    for (ergi_meter *meter = first; meter; meter = meter->next) {
        ergi_tracker_stop(&meter->tracker);
        ergi_tracker_catch_up(&meter->tracker);
        ergi_sampler_stop(&meter->sampler);
    }
}

static void forget_in_child(void) {
    meters = stuck_meters = NULL;
    pthread_mutex_init(&meters_lock, NULL);
}

static void watch_exit(void) {
    pthread_atfork(NULL, NULL, forget_in_child);
    atexit(stop_at_exit);
}

/* False if exit() has taken the meter over. */
static bool unlist(ergi_meter *meter) {
    pthread_mutex_lock(&meters_lock);
    bool is_ours = !meter->is_left_to_exit;
    for (ergi_meter **link = &meters; is_ours && *link; link = &(*link)->next) {
        if (*link == meter) {
            *link = meter->next;
            break;
        }
    }
    pthread_mutex_unlock(&meters_lock);
    return is_ours;
}

static void add_to(ergi_meter **list, ergi_meter *meter) {
    pthread_mutex_lock(&meters_lock);
    meter->next = *list;
    *list = meter;
    pthread_mutex_unlock(&meters_lock);
}

static void free_meter(ergi_meter *meter) {
    ergi_sampler_free(&meter->sampler);
    ergi_tracker_free(&meter->tracker);
    if (meter->owned_sensor)
        meter->owned_sensor->ops->destroy(meter->owned_sensor);
    free(meter);
}

static void free_meters_no_longer_stuck(void) {
    pthread_mutex_lock(&meters_lock);
    ergi_meter *next = stuck_meters;
    stuck_meters = NULL;
    pthread_mutex_unlock(&meters_lock);
    while (next) {
        ergi_meter *meter = next;
        next = meter->next;
        if (ergi_sampler_stop(&meter->sampler))
            free_meter(meter);
        else
            add_to(&stuck_meters, meter);
    }
}

/* False if the meter lives on. It then takes `sensor` over, which may be NULL. */
static bool end(ergi_meter *meter, ergi_sensor *sensor) {
    if (!unlist(meter))
        return false;
    ergi_tracker_stop(&meter->tracker);
    ergi_tracker_catch_up(&meter->tracker);
    if (ergi_sampler_stop(&meter->sampler)) {
        free_meter(meter);
        return true;
    }
    meter->owned_sensor = sensor;
    add_to(&stuck_meters, meter);
    return false;
}

static bool destroy(ergi_attachment *attachment) {
    ergi_meter *meter = (ergi_meter *)attachment;
    free_meters_no_longer_stuck();
    return end(meter, meter->sampler.driver);
}

static erg_status create(erg_device *board, ergi_meter **meter) {
    erg_device_identity identity = ERG_INIT(erg_device_identity);
    ERGI_TRY(erg_device_get_identity(board, &identity));
    ergi_meter *created = calloc(1, sizeof *created);
    if (!created)
        return ERGI_OUT_OF_MEMORY();
    created->attachment.destroy = destroy;

    erg_calibration calibration = ergi_calibration_of(board);
    erg_status status =
        ergi_sampler_start(&created->sampler, ergi_device_any_sensor(board), &calibration);
    if (status != ERG_OK) {
        free(created);
        return status;
    }
    ergi_tracker_init(&created->tracker, &created->sampler, identity.unique_id);

    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_exit);
    add_to(&meters, created);
    *meter = created;
    return ERG_OK;
}

erg_status ergi_meter_of(erg_device *device, ergi_meter **meter) {
    ERGI_TRY(ergi_device_check(device));
    erg_device *board = ergi_device_board(device);
    *meter = (ergi_meter *)ergi_device_attachment(board);
    if (*meter)
        return ERG_OK;
    ergi_meter *created;
    ERGI_TRY(create(board, &created));
    *meter = (ergi_meter *)ergi_device_attach(board, &created->attachment);
    if (*meter != created)
        end(created, NULL);
    return ERG_OK;
}

uint32_t ergi_meter_part_warnings(erg_device *device) {
    return ergi_device_board(device) != device ? ERG_WARNING_SHARED_SENSOR : 0;
}

erg_status ergi_meter_finish_energy(erg_device *device, erg_energy *energy) {
    ergi_meter *meter;
    ERGI_TRY(ergi_meter_of(device, &meter));
    energy->warnings |= ergi_meter_part_warnings(device);
    if (meter->sampler.sensor)
        return ERG_OK;
    erg_power_profile profile = ERG_INIT(erg_power_profile);
    ERGI_TRY(erg_device_get_power_profile(device, &profile));
    *energy = ergi_modelled_energy(energy->seconds, &profile);
    return ERG_OK;
}
