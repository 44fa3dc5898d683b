/* NVIDIA's Grace processors, through ACPI's power meters. Of a socket's meters only "Grace" counts:
 * "CPU" and "SysIO" lie inside it, and "Module" adds the GPU. */
#include "base/error.h"
#include "base/text.h"
#include "sensor/sensor.h"
#include "sensor/sysfs.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    ergi_sensor base;
    unsigned number;
    ergi_path meter;
} grace_socket;

static erg_status read_power(ergi_sensor *sensor, double *watts) {
    return ergi_sysfs_number(&((grace_socket *)sensor)->meter, "power1_average", 1e6, watts);
}

static void destroy(ergi_sensor *sensor) {
    free(sensor);
}

static const ergi_sensor_ops readable_ops = {.read_power = read_power, .destroy = destroy};
static const ergi_sensor_ops unreadable_ops = {.destroy = destroy};

/* The firmware averages over 50 ms or 1 s. */
static double average_seconds(const ergi_path *meter) {
    double seconds = 0;
    ergi_sysfs_number(meter, "power1_average_interval", 1e3, &seconds);
    return seconds > 0 ? fmin(seconds, 1) : 1;
}

static erg_status add_meter(const ergi_path *meter, ergi_sensor_list *sensors) {
    char label[64];
    unsigned number;
    ergi_sysfs_text(meter, "power1_oem_info", label, sizeof label);
    if (sscanf(label, "Grace Power Socket %5u", &number) != 1)
        return ERG_OK;
    grace_socket *added = malloc(sizeof *added);
    if (!added || !ERGI_PUSH(sensors, &added->base)) {
        free(added);
        return ERGI_OUT_OF_MEMORY();
    }
    *added = (grace_socket){
        .base = {.ops = &readable_ops,
                 .name = "grace",
                 .id = {.vendor = ERG_VENDOR_NVIDIA, .kind = ERG_DEVICE_CPU},
                 .model = {.size = sizeof(erg_sensor_model),
                           .has_power = true,
                           .power_period_seconds = 0.05,
                           .power_window_seconds = average_seconds(meter),
                           .power_limit_watts = NAN}},
        .number = number,
        .meter = *meter,
    };
    ergi_sensor *sensor = &added->base;
    snprintf(sensor->id.name, sizeof sensor->id.name, "Grace socket %u", number);
    if (ergi_sysfs_is_hopeless(read_power(sensor, &(double){0}))) {
        sensor->ops = &unreadable_ops;
        sensor->model.has_power = false;
        ERGI_COPY_STRING(sensor->unreadable_reason, erg_last_error());
    }
    return ERG_OK;
}

static int by_number(const void *a, const void *b) {
    unsigned left = (*(grace_socket *const *)a)->number;
    unsigned right = (*(grace_socket *const *)b)->number;
    return (left > right) - (left < right);
}

static erg_status discover(ergi_sensor_list *sensors) {
    size_t first = sensors->count;
    ergi_path root = ergi_sysfs_root();
    ergi_path_list meters = {0};
    erg_status status = ergi_sysfs_list(&root, "class/hwmon/hwmon*/device", &meters);
    for (size_t i = 0; status == ERG_OK && i < meters.count; i++)
        status = add_meter(&meters.items[i], sensors);
    free(meters.items);
    if (sensors->count > first)
        qsort(sensors->items + first, sensors->count - first, ERGI_ITEM_SIZE(sensors), by_number);
    return status;
}

const ergi_sensor_backend ergi_grace_backend = {
    .name = "grace",
    .remedy = "only NVIDIA's Grace processors have it, through the acpi_power_meter module",
    .measures_cpus = true,
    .patience = ERGI_DISCOVERY_PATIENCE,
    .discover = discover,
};
