/* A monitor: the energy of one or more devices from start to stop, for any length of time.
 * Thread safety: a monitor may be shared between threads until it is destroyed. */
#ifndef GPUERG_MONITOR_H
#define GPUERG_MONITOR_H

#include <gpuerg/analysis.h>
#include <gpuerg/device.h>

ERG_BEGIN_DECLS

typedef struct erg_monitor erg_monitor;

typedef struct erg_monitor_options {
    size_t size;
    /* By default, ERG_DEVICES_DEFAULT_GPUS; the total then has ERG_WARNING_NO_SENSOR if there
     * are ERG_DEVICES_UNREADABLE_GPUS. A device without a sensor has unknown energy. */
    erg_device *const *devices;
    size_t device_count;
    /* The longest time between looks at the sensor, and so how stale a running total can be.
     * 1 s by default and 2 s at most; the accuracy of the final figure does not depend on it. */
    double interval_seconds;
    /* Keep the readings for erg_monitor_take_readings(). */
    bool keep_readings;
    /* Work by this process's descendants is the monitored work, not another process's. Set when
     * this process itself does nothing on the devices. */
    bool watch_children;
    uint8_t reserved[6];
    /* For `gpuerg run`, which asks which of the GPUs the descendants use. */
    bool finds_used_gpus;
    uint8_t more_reserved[7];
} erg_monitor_options;

/* In place of a device's index: all of them together, a shared sensor counted once. */
#define ERG_MONITOR_TOTAL SIZE_MAX

ERG_API erg_status erg_monitor_start(const erg_monitor_options *options, erg_monitor **monitor);

/* Waits for the sensors to catch up, never over 2 s. Stopping twice is harmless. */
ERG_API erg_status erg_monitor_stop(erg_monitor *monitor);

/* With or without a stop. */
ERG_API void erg_monitor_destroy(erg_monitor *monitor);

ERG_API size_t erg_monitor_device_count(const erg_monitor *monitor);

/* Not retained: valid while the monitor lives. NULL past the last one. */
ERG_API erg_device *erg_monitor_device(const erg_monitor *monitor, size_t index);

/* The energy so far, without waiting; after a stop, the final report. */
ERG_API erg_status erg_monitor_energy(erg_monitor *monitor, size_t index, erg_energy *energy);

/* The report as lines of text, with CO2 for an intensity such as ERG_DEFAULT_KG_CO2_PER_KWH.
 * Returns the full length, as snprintf does. */
ERG_API size_t erg_monitor_describe(erg_monitor *monitor, double kg_co2_per_kwh, char *text,
                                    size_t capacity);

/* For recordings: with these two, an erg_analysis repeats the monitor's result, exactly if nothing
 * else measured the device. The second moves out the oldest readings not yet taken; call it until
 * *count is below `capacity`. */
ERG_API erg_status erg_monitor_get_sensor_model(erg_monitor *monitor, size_t index,
                                                erg_sensor_model *model);
ERG_API erg_status erg_monitor_take_readings(erg_monitor *monitor, size_t index,
                                             erg_reading *readings, size_t capacity, size_t *count);

ERG_END_DECLS

#endif
