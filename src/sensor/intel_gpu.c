/* Intel's discrete GPUs: the energy counters that i915 and xe show in hwmon. */
#include "base/error.h"
#include "sensor/boards.h"
#include "sensor/drm_card.h"

#include <math.h>
#include <stdio.h>

/* i915 has only the first, which on Arc A-series and DG1 cards is the package's. */
static const char CARD_ENERGY[] = "energy1_input";
static const char PACKAGE_ENERGY[] = "energy2_input";

/* Sustained limits before burst limits, and the card's before the package's. */
static const char *const limit_files[] = {"power1_max", "power2_max",       "power1_cap",
                                          "power2_cap", "power1_rated_max", "power2_rated_max",
                                          NULL};

/* Above this the card throttles within microseconds. */
static const char *const critical_files[] = {"power1_crit", "power2_crit", NULL};

/* The card includes the package, but with some kernels its counter stays at 0. The two start from
 * different values, so the choice is made once: when the GPU is first seen awake. */
static erg_status choose_counter(ergi_drm_card *card) {
    double joules = 0;
    bool has_package = ergi_sysfs_has(&card->hwmon, PACKAGE_ENERGY);
    erg_status status = ergi_sysfs_number(&card->hwmon, CARD_ENERGY, 1e6, &joules);
    if (status != ERG_OK && !(has_package && ergi_sysfs_is_hopeless(status)))
        return status;
    card->counter_file = joules == 0 && has_package ? PACKAGE_ENERGY : CARD_ENERGY;
    return ERG_OK;
}

static erg_status read_counter(ergi_sensor *sensor, double *joules) {
    ergi_drm_card *card = (ergi_drm_card *)sensor;
    ERGI_TRY(ergi_drm_check_awake(card));
    if (!card->counter_file)
        ERGI_TRY(choose_counter(card));
    return ergi_sysfs_number(&card->hwmon, card->counter_file, 1e6, joules);
}

/* The drivers name their files differently, and each lacks the other's. */
static double read_either(const ergi_path *folder, const char *xe_file, const char *i915_file,
                          double per_unit) {
    double value = NAN;
    if (ergi_sysfs_number(folder, xe_file, per_unit, &value) != ERG_OK)
        ergi_sysfs_number(folder, i915_file, per_unit, &value);
    return value;
}

static erg_status read_load(ergi_sensor *sensor, erg_device_state *state) {
    const ergi_drm_card *card = (ergi_drm_card *)sensor;
    ERGI_TRY(ergi_drm_check_awake(card));
    double throttled = read_either(&card->card, "device/tile0/gt0/freq0/throttle/status",
                                   "gt/gt0/throttle_reason_status", 1);
    if (!isnan(throttled))
        state->throttled = throttled != 0;
    return ERG_OK;
}

static erg_status read_state(ergi_sensor *sensor, erg_device_state *state) {
    const ergi_drm_card *card = (ergi_drm_card *)sensor;
    ERGI_TRY(read_load(sensor, state));
    double celsius = read_either(&card->hwmon, "temp2_input", "temp1_input", 1e3);
    if (!isnan(celsius))
        state->temperature_celsius = celsius;
    double megahertz =
        read_either(&card->card, "device/tile0/gt0/freq0/act_freq", "gt_act_freq_mhz", 1);
    if (!isnan(megahertz))
        state->core_clock_hertz = megahertz * 1e6;
    ergi_drm_read_limit(card, limit_files, &state->power_limit_watts);
    return ERG_OK;
}

static bool set_up(ergi_drm_card *card) {
    ergi_sensor *sensor = &card->base;
    bool has_file =
        ergi_sysfs_has(&card->hwmon, CARD_ENERGY) || ergi_sysfs_has(&card->hwmon, PACKAGE_ENERGY);
    /* An integrated GPU, on the root bus, has no sensor but its processor's. */
    if (!has_file && sensor->id.pci.bus == 0 && sensor->id.pci.device == 2)
        return false;
    erg_status status = has_file ? read_counter(sensor, &(double){0})
                                 : ERGI_FAIL(ERG_ERROR_NOT_FOUND, "a newer kernel may have one");
    sensor->model.has_counter = !ergi_sysfs_is_hopeless(status);
    if (!sensor->model.has_counter)
        snprintf(sensor->unreadable_reason, sizeof sensor->unreadable_reason,
                 "%s gives no energy counter for this GPU: %.200s", sensor->name, erg_last_error());
    sensor->model.power_ceiling_watts = ergi_board_ceiling_watts(ERG_VENDOR_INTEL, sensor->id.name);
    if (ergi_drm_check_awake(card) == ERG_OK) {
        ergi_drm_read_limit(card, limit_files, &sensor->model.power_limit_watts);
        ergi_drm_read_limit(card, critical_files, &sensor->model.power_ceiling_watts);
    }
    card->ops.read_counter = sensor->model.has_counter ? read_counter : NULL;
    card->ops.read_state = read_state;
    card->ops.read_load = read_load;
    card->ops.list_users = ergi_drm_list_users;
    return true;
}

static erg_status discover(ergi_sensor_list *sensors) {
    ERGI_TRY(ergi_drm_discover("i915", set_up, sensors));
    return ergi_drm_discover("xe", set_up, sensors);
}

const ergi_sensor_backend ergi_intel_gpu_backend = {
    .name = "i915/xe",
    .remedy = "a discrete Intel GPU needs the kernel's i915 (Linux 6.2 or later) or xe driver",
    .discover = discover,
};
