/* What a device was measured to draw and to do per joule, and which device is the most efficient.
 * Thread safety: any thread may call these, but calibrations at once disturb each other. */
#ifndef GPUERG_CALIBRATION_H
#define GPUERG_CALIBRATION_H

#include <gpuerg/device.h>
#include <gpuerg/energy.h>

ERG_BEGIN_DECLS

/* Every figure was measured, or is NaN. An error is the half-width of a 95% interval. */
typedef struct erg_calibration {
    size_t size;
    double unix_seconds;      /* when it was measured */
    double power_limit_watts; /* that was in force */
    double idle_watts;        /* with a context open */
    double active_watts;      /* the mean of the built-in fma and copy kernels */
    double peak_watts;        /* the highest reading under either */
    double flops_per_second;  /* of the fma kernel, in single precision */
    double flops_per_joule;   /* idle power included */
    double flops_per_joule_error;
    double bytes_per_second; /* read plus written by the copy kernel */
    double bytes_per_joule;
    double bytes_per_joule_error;
    double counter_period_seconds; /* 0 for a counter that is always current */
    double counter_period_seconds_error;
    double counter_lag_seconds;
    double counter_lag_seconds_error;
    double power_lag_seconds; /* of the power samples */
    double power_lag_seconds_error;
    uint32_t warnings; /* the set of erg_warning that held meanwhile */
    uint8_t reserved[4];
} erg_calibration;

/* Called several times a second with "idle", "lag", "fma" or "copy". Returning false ends the
 * calibration with ERG_ERROR_CANCELLED, and nothing is stored. */
typedef bool (*erg_calibration_progress)(const char *stage, void *user);

typedef struct erg_calibration_options {
    size_t size;
    bool force; /* go on where erg_calibrate() would refuse */
    erg_calibration_progress progress;
    void *user;
} erg_calibration_options;

/* Loads the device for under 10 s, and stores the result in the user's cache. A device without a
 * sensor gets only its throughput. The power profile and the ranking use the result at once, and
 * the estimator once the library next starts.
 *
 * Refuses with ERG_ERROR_NOT_READY a device that other work keeps busy, with ERG_ERROR_UNSUPPORTED
 * to replace a later version's file, and with ERG_ERROR_NO_SENSOR to replace measured power by
 * throughput alone. When only the storing fails, `calibration` still holds the figures. */
ERG_API erg_status erg_calibrate(erg_device *device, const erg_calibration_options *options,
                                 erg_calibration *calibration);

/* Starts no compute driver. ERG_ERROR_NOT_FOUND without one for this device and driver,
 * ERG_ERROR_NOT_READY if the power limit has changed since, ERG_ERROR_UNSUPPORTED for a later
 * version's file and ERG_ERROR_IO for one that is damaged or unreadable. */
ERG_API erg_status erg_calibration_load(erg_device *device, erg_calibration *calibration);

/* One way in which a sensor behaves. Fixed in size, since it travels in arrays. */
typedef struct erg_sensor_finding {
    const char *name; /* such as "counter_period_seconds"; valid for good */
    double assumed;
    double measured; /* NaN if the readings do not tell */
    double error;    /* NaN if unknown */
    bool differs;    /* by enough to matter */
    uint8_t reserved[7];
} erg_sensor_finding;

/* Loads the device for under 20 s, and holds its sensor against what the estimator assumes. Writes
 * up to `capacity` findings; *count is how many there are. The stages are "idle", "lag", "steady"
 * and "polled". It stores nothing but a file of the readings at `record_path`, unless that is NULL.
 * Refuses a busy device as erg_calibrate() does. When only the file fails, the findings stand. */
ERG_API erg_status erg_device_check_sensor(erg_device *device,
                                           const erg_calibration_options *options,
                                           const char *record_path, erg_sensor_finding *findings,
                                           size_t capacity, size_t *count);

/* What limits the work. */
typedef enum erg_bound { ERG_BOUND_COMPUTE = 0, ERG_BOUND_MEMORY = 1 } erg_bound;

typedef enum erg_efficiency_basis {
    ERG_EFFICIENCY_UNKNOWN = 0,   /* no driver reports the throughput */
    ERG_EFFICIENCY_GUESSED = 1,   /* throughput per watt of a typical power limit */
    ERG_EFFICIENCY_ESTIMATED = 2, /* throughput per watt of its power limit */
    ERG_EFFICIENCY_MEASURED = 3,  /* by a calibration */
} erg_efficiency_basis;

/* The work is floating-point operations or bytes, as the bound has it. */
typedef struct erg_efficiency {
    size_t size;
    erg_efficiency_basis basis;
    double work_per_joule;
    double work_per_joule_error; /* NaN unless measured */
    double work_per_second;      /* the calibration's, else the peak that the driver reports */
    uint32_t warnings;           /* of the calibration */
    uint8_t reserved[4];
} erg_efficiency;

/* The functions below start the compute drivers, but create no context. */

ERG_API erg_status erg_device_get_efficiency(erg_device *device, erg_bound bound,
                                             erg_efficiency *efficiency);

/* As erg_device_list(), for the devices that can compute, the most efficient first. An estimate
 * comes before a measured figure only when it is over twice as high. Guesses follow both, and
 * unknowns come last; among those, GPUs come before processors. */
ERG_API erg_status erg_device_rank(erg_bound bound, erg_device **devices, size_t capacity,
                                   size_t *count);

/* The first of that ranking, retained. `efficiency`, which may be NULL, says on what basis. */
ERG_API erg_status erg_device_most_efficient(erg_bound bound, erg_device **device,
                                             erg_efficiency *efficiency);

/* "measured", "estimated", "guessed" or "unknown". */
ERG_API const char *erg_efficiency_basis_name(erg_efficiency_basis basis);

ERG_END_DECLS

#endif
