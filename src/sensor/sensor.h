/* Sensors of every vendor, behind one table of functions. A back end only reads and converts
 * units: wraps, restarts, retries and timing belong to the sampler and the estimator. */
#ifndef ERGI_SENSOR_SENSOR_H
#define ERGI_SENSOR_SENSOR_H

#include "base/array.h"
#include "base/hardware_id.h"

#include <gpuerg/analysis.h>

#include <sys/types.h>

typedef struct ergi_sensor ergi_sensor;

typedef struct {
    double time;
    pid_t pid;
    double use;    /* 0 to 1, since the poll before */
    double memory; /* likewise; NaN if unknown */
} ergi_holder;

/* Every function but destroy is NULL where the sensor lacks it. One thread at a time calls
 * read_counter, read_history, list_clients and read_holders; the others are thread-safe. Any of
 * them may block. */
typedef struct {
    erg_status (*read_counter)(ergi_sensor *sensor, double *joules);
    erg_status (*read_power)(ergi_sensor *sensor, double *watts);
    /* The ERG_READING_POWER samples that are new since the last call, oldest first. With
     * `from_start`, all that the driver still holds. */
    erg_status (*read_history)(ergi_sensor *sensor, bool from_start, erg_reading *samples,
                               size_t capacity, size_t *count);
    /* Overwrites the members that it knows. */
    erg_status (*read_state)(ergi_sensor *sensor, erg_device_state *state);
    /* Only the utilisation and the throttling: cheap enough to ask while measuring. */
    erg_status (*read_load)(ergi_sensor *sensor, erg_device_state *state);
    /* Whether the power limit is all that holds the clocks down. */
    bool (*is_only_power_capped)(ergi_sensor *sensor);
    /* The processes that compute on the device. *count may exceed `capacity`. */
    erg_status (*list_processes)(ergi_sensor *sensor, pid_t *pids, size_t capacity, size_t *count);
    /* The same where the driver keeps no list. It searches all processes, so it is costly. An id
     * of 0 stands for work that it cannot account for. */
    erg_status (*list_clients)(ergi_sensor *sensor, pid_t *pids, size_t capacity, size_t *count);
    /* Its polls of which process has the device, later than `after` and oldest first. */
    erg_status (*read_holders)(ergi_sensor *sensor, double after, ergi_holder *holders,
                               size_t capacity, size_t *count);
    /* The slices that the board is split into (MIG), in the driver's order, with the board's PCI
     * address. *count is 0 for a whole board, and may exceed `capacity`. */
    erg_status (*list_partitions)(ergi_sensor *sensor, ergi_hardware_id *partitions,
                                  size_t capacity, size_t *count);
    /* Where it lacks list_processes: those that work on it, at least among this process and
     * its descendants. ERG_ERROR_UNSUPPORTED if one has it open, and nothing says whether it works.
     */
    erg_status (*list_users)(ergi_sensor *sensor, pid_t *pids, size_t capacity, size_t *count);
    /* Runtime-suspended. Reading such a device would wake it, so the other functions do not: they
     * return ERG_ERROR_NOT_READY. */
    bool (*is_asleep)(ergi_sensor *sensor);
    void (*destroy)(ergi_sensor *sensor);
} ergi_sensor_ops;

/* The first member of each back end's own struct. */
struct ergi_sensor {
    const ergi_sensor_ops *ops;
    const char *name; /* "nvml" */
    ergi_hardware_id id;
    erg_sensor_model model;
    int capability; /* 90 for NVIDIA's 9.0; 0 if unknown */
    /* Set when the hardware is there but its energy cannot be read: the cause and the remedy. */
    char unreadable_reason[256];
};

typedef ERGI_ARRAY(ergi_sensor *) ergi_sensor_list;

/* For which a driver that has started may hold up discovery. */
#define ERGI_DISCOVERY_PATIENCE 1.75

typedef struct {
    const char *name;
    /* What to install when it finds nothing. */
    const char *remedy;
    bool measures_cpus; /* rather than GPUs */
    /* It initialises a compute driver, so it is tried last, and only for a device that no other
     * back end can measure. */
    bool starts_compute_driver;
    /* The seconds after which `discover` is given up; 0 if it limits its own waits. */
    double patience;
    /* Appends what it finds. A failure names its cause, and the other back ends go on. */
    erg_status (*discover)(ergi_sensor_list *sensors);
} ergi_sensor_backend;

/* In order of preference, ending with NULL. */
extern const ergi_sensor_backend *const ergi_sensor_backends[];

static inline bool ergi_sensor_lists_users(const ergi_sensor *sensor) {
    return sensor && (sensor->ops->list_processes || sensor->ops->list_users);
}

static inline bool ergi_sensor_is_readable(const ergi_sensor *sensor) {
    return sensor &&
           (sensor->model.has_counter || sensor->model.has_power || sensor->model.has_history);
}

#endif
