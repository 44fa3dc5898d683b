/* Processor packages, through powercap. Only the package zones count: core and uncore lie inside
 * them, psys lies around them, and dram is no part of the processor. */
#include "base/error.h"
#include "base/text.h"
#include "sensor/sensor.h"
#include "sensor/sysfs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Firmware that wants no limit sets the largest that fits, about 4095 W. */
static const double NO_LIMIT_WATTS = 4000;
static const double MIRROR_TOLERANCE_JOULES = 1;

typedef struct {
    ergi_sensor base;
    unsigned number;
    ergi_path_list dies; /* one zone for each that has a counter of its own */
} package;

typedef struct {
    ergi_sensor_list *sensors;
    size_t first; /* of ours */
} found_packages;

static erg_status read_zone(const ergi_path *zone, double *joules) {
    return ergi_sysfs_number(zone, "energy_uj", 1e6, joules);
}

/* The dies wrap at different moments but at one value, so their sum wraps there too. */
static erg_status read_counter(ergi_sensor *sensor, double *joules) {
    const ergi_path_list *dies = &((package *)sensor)->dies;
    double sum = 0;
    for (size_t i = 0; i < dies->count; i++) {
        double die = 0;
        ERGI_TRY(read_zone(&dies->items[i], &die));
        sum += die;
    }
    double wrap = sensor->model.counter_wrap_joules;
    *joules = wrap > 0 ? fmod(sum, wrap) : sum;
    return ERG_OK;
}

static erg_status read_state(ergi_sensor *sensor, erg_device_state *state) {
    if (!isnan(sensor->model.power_limit_watts))
        state->power_limit_watts = sensor->model.power_limit_watts;
    return ERG_OK;
}

static void destroy(ergi_sensor *sensor) {
    free(((package *)sensor)->dies.items);
    free(sensor);
}

static const ergi_sensor_ops readable_ops = {
    .read_counter = read_counter, .read_state = read_state, .destroy = destroy};
static const ergi_sensor_ops unreadable_ops = {.read_state = read_state, .destroy = destroy};

/* The most that the zone may draw, bursts included. */
static double limit_of(const ergi_path *zone) {
    static const char *const files[] = {"constraint_0_max_power_uw", "constraint_0_power_limit_uw",
                                        "constraint_1_power_limit_uw"};
    double highest = NAN;
    for (size_t i = 0; i < ERGI_COUNT_OF(files); i++) {
        double watts = 0;
        ergi_sysfs_number(zone, files[i], 1e6, &watts);
        if (watts > 0 && watts < NO_LIMIT_WATTS)
            highest = fmax(highest, watts);
    }
    return highest;
}

/* Each die of an early EPYC or Threadripper shows the counter of the whole package. */
static bool mirrors(const ergi_path *known, const ergi_path *zone, double wrap) {
    double before = NAN;
    double between = NAN;
    double after = NAN;
    read_zone(known, &before);
    read_zone(zone, &between);
    read_zone(known, &after);
    double period = wrap > 0 ? wrap : INFINITY;
    return !(fabs(remainder(between - before, period)) >
             fabs(remainder(after - before, period)) + MIRROR_TOLERANCE_JOULES);
}

static erg_vendor processor_vendor(const ergi_path *root) {
    char alias[32];
    ergi_sysfs_text(root, "devices/system/cpu/modalias", alias, sizeof alias);
    if (strstr(alias, "x86,ven0000"))
        return ERG_VENDOR_INTEL;
    return strstr(alias, "x86,ven0002") ? ERG_VENDOR_AMD : ERG_VENDOR_OTHER;
}

/* NULL when memory runs out. */
static package *package_numbered(const found_packages *found, unsigned number) {
    ergi_sensor_list *sensors = found->sensors;
    for (size_t i = found->first; i < sensors->count; i++)
        if (((package *)sensors->items[i])->number == number)
            return (package *)sensors->items[i];
    package *added = malloc(sizeof *added);
    if (!added || !ERGI_PUSH(sensors, &added->base)) {
        free(added);
        return NULL;
    }
    ergi_path root = ergi_sysfs_root();
    *added = (package){
        .base = {.ops = &unreadable_ops,
                 .name = "rapl",
                 .id = {.vendor = processor_vendor(&root), .kind = ERG_DEVICE_CPU},
                 .model = {.size = sizeof(erg_sensor_model), .power_limit_watts = NAN}},
        .number = number,
    };
    snprintf(added->base.id.name, sizeof added->base.id.name, "CPU package %u", number);
    return added;
}

static void set_readable(ergi_sensor *sensor, const char *why_not) {
    sensor->model.has_counter = !why_not;
    sensor->ops = why_not ? &unreadable_ops : &readable_ops;
    ERGI_COPY_STRING(sensor->unreadable_reason, why_not ? why_not : "");
}

static erg_status add_die(package *owner, const ergi_path *zone) {
    erg_sensor_model *model = &owner->base.model;
    erg_status status = read_zone(zone, &(double){0});
    /* One die less would give a wrong total, so it costs the whole package. */
    if (ergi_sysfs_is_hopeless(status))
        set_readable(&owner->base,
                     status == ERG_ERROR_PERMISSION
                         ? "only root may read the processor's energy; an administrator can allow "
                           "it with `chmod a+r /sys/class/powercap/intel-rapl:*/energy_uj`"
                         : erg_last_error());
    if (owner->base.unreadable_reason[0])
        return ERG_OK;
    for (size_t i = 0; i < owner->dies.count; i++)
        if (mirrors(&owner->dies.items[i], zone, model->counter_wrap_joules))
            return ERG_OK;
    if (!ERGI_PUSH(&owner->dies, *zone))
        return ERGI_OUT_OF_MEMORY();
    ergi_sysfs_number(zone, "max_energy_range_uj", 1e6, &model->counter_wrap_joules);
    double other_dies = owner->dies.count > 1 ? model->power_limit_watts : 0;
    model->power_limit_watts = other_dies + limit_of(zone);
    set_readable(&owner->base, NULL);
    return ERG_OK;
}

/* A twin shows a package once more, through memory-mapped registers. It serves only where the
 * package cannot be read otherwise. */
static erg_status add_zone(const found_packages *found, const ergi_path *zone, bool is_twin) {
    char name[32];
    unsigned number;
    ergi_sysfs_text(zone, "name", name, sizeof name);
    if (sscanf(name, "package-%5u", &number) != 1)
        return ERG_OK;
    package *owner = package_numbered(found, number);
    if (!owner)
        return ERGI_OUT_OF_MEMORY();
    if (is_twin && owner->dies.count > 0)
        return ERG_OK;
    if (is_twin && read_zone(zone, &(double){0}) == ERG_OK)
        owner->base.unreadable_reason[0] = '\0';
    return add_die(owner, zone);
}

static erg_status discover(ergi_sensor_list *sensors) {
    const found_packages found = {sensors, sensors->count};
    ergi_path root = ergi_sysfs_root();
    ergi_path_list zones = {0};
    erg_status status = ergi_sysfs_list(&root, "class/powercap/intel-rapl:*", &zones);
    size_t first_twin = zones.count;
    if (status == ERG_OK)
        status = ergi_sysfs_list(&root, "class/powercap/intel-rapl-mmio:*", &zones);
    for (size_t i = 0; status == ERG_OK && i < zones.count; i++)
        status = add_zone(&found, &zones.items[i], i >= first_twin);
    free(zones.items);
    return status;
}

const ergi_sensor_backend ergi_rapl_backend = {
    .name = "rapl",
    .remedy = "load the intel_rapl_msr module, for AMD too; virtual machines and containers "
              "usually hide it",
    .measures_cpus = true,
    .patience = ERGI_DISCOVERY_PATIENCE,
    .discover = discover,
};
