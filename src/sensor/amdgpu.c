/* AMD GPUs: power from hwmon, and on Instinct boards energy from gpu_metrics. */
#include "base/error.h"
#include "base/text.h"
#include "sensor/drm_card.h"
#include "sensor/gpu_metrics.h"

#include <math.h>
#include <string.h>

enum { MI250X = 0x7408, MI250 = 0x740c, MI210 = 0x740f, MI300A = 0x74a0 };

static const char *const limit_files[] = {"power1_cap", NULL};

static erg_status read_metrics(const ergi_drm_card *card, ergi_gpu_metrics *metrics) {
    uint8_t bytes[4096];
    size_t length;
    erg_status status = ergi_sysfs_read(&card->device, "gpu_metrics", bytes, sizeof bytes, &length);
    *metrics = ergi_gpu_metrics_parse(bytes, length);
    return status;
}

static erg_status read_counter(ergi_sensor *sensor, double *joules) {
    const ergi_drm_card *card = (ergi_drm_card *)sensor;
    ergi_gpu_metrics metrics;
    ERGI_TRY(ergi_drm_check_awake(card));
    ERGI_TRY(read_metrics(card, &metrics));
    if (isnan(metrics.joules))
        return ERGI_FAIL(ERG_ERROR_DRIVER, "%s/gpu_metrics holds no energy", card->device.text);
    *joules = metrics.joules;
    return ERG_OK;
}

/* Some Ryzens' firmware gives watts where the driver expects milliwatts. The driver has 8 bits for
 * those, and no running package draws as little as they hold. */
static double in_true_watts(const ergi_sensor *sensor, double read) {
    bool is_package = sensor->model.warnings & ERG_WARNING_INCLUDES_CPU;
    return is_package && read < 0.256 ? read * 1e3 : read;
}

/* Van Gogh's power2 is a second view of the same package. */
static erg_status read_power(ergi_sensor *sensor, double *watts) {
    const ergi_drm_card *card = (ergi_drm_card *)sensor;
    ERGI_TRY(ergi_drm_check_awake(card));
    erg_status status = ergi_sysfs_number(&card->hwmon, "power1_average", 1e6, watts);
    if (ergi_sysfs_is_hopeless(status) && ergi_sysfs_has(&card->hwmon, "power1_input"))
        status = ergi_sysfs_number(&card->hwmon, "power1_input", 1e6, watts);
    if (status == ERG_OK)
        *watts = in_true_watts(sensor, *watts);
    ergi_gpu_metrics metrics;
    if (!ergi_sysfs_is_hopeless(status) || !ergi_sysfs_has(&card->device, "gpu_metrics") ||
        read_metrics(card, &metrics) != ERG_OK || isnan(metrics.socket_watts))
        return status;
    *watts = in_true_watts(sensor, metrics.socket_watts);
    return ERG_OK;
}

static erg_status read_load(ergi_sensor *sensor, erg_device_state *state) {
    const ergi_drm_card *card = (ergi_drm_card *)sensor;
    ERGI_TRY(ergi_drm_check_awake(card));
    ergi_sysfs_number(&card->device, "gpu_busy_percent", 100, &state->utilization);
    double second;
    if (*card->second_die.text &&
        ergi_sysfs_number(&card->second_die, "gpu_busy_percent", 100, &second) == ERG_OK)
        state->utilization = fmax(state->utilization, second);
    return ERG_OK;
}

static erg_status read_state(ergi_sensor *sensor, erg_device_state *state) {
    const ergi_drm_card *card = (ergi_drm_card *)sensor;
    ERGI_TRY(read_load(sensor, state));
    /* The edge of the die; Instinct boards give only its hottest spot. */
    if (ergi_sysfs_number(&card->hwmon, "temp1_input", 1e3, &state->temperature_celsius) != ERG_OK)
        ergi_sysfs_number(&card->hwmon, "temp2_input", 1e3, &state->temperature_celsius);
    ergi_sysfs_number(&card->hwmon, "freq1_input", 1, &state->core_clock_hertz);
    ergi_sysfs_number(&card->hwmon, "freq2_input", 1, &state->memory_clock_hertz);
    ergi_drm_read_limit(card, limit_files, &state->power_limit_watts);
    double total = NAN;
    double used = NAN;
    ergi_sysfs_number(&card->device, "mem_info_vram_total", 1, &total);
    ergi_sysfs_number(&card->device, "mem_info_vram_used", 1, &used);
    if (total > 0 && total < 0x1p63) {
        state->memory_total_bytes = (int64_t)total;
        if (used >= 0 && used <= total)
            state->memory_free_bytes = (int64_t)(total - used);
    }
    return ERG_OK;
}

static erg_status list_users(ergi_sensor *sensor, pid_t *pids, size_t capacity, size_t *count) {
    return ergi_kfd_list_processes(&((ergi_drm_card *)sensor)->kfd, pids, capacity, count);
}

/* Only an APU has a slow power limit, or in1, the voltage of its north bridge. */
static bool is_apu(const ergi_drm_card *card, const ergi_gpu_metrics *metrics) {
    char label[16];
    ergi_sysfs_text(&card->hwmon, "power1_label", label, sizeof label);
    return metrics->is_apu || card->product_id == MI300A || strcmp(label, "slowPPT") == 0 ||
           ergi_sysfs_has(&card->hwmon, "in1_input");
}

/* In every mode but SPX, an MI300 is several GPUs to its users, with one sensor. */
static bool is_partitioned(const ergi_drm_card *card) {
    char mode[16];
    ergi_sysfs_text(&card->device, "current_compute_partition", mode, sizeof mode);
    return strlen(mode) == 3 && strcmp(mode, "SPX") != 0;
}

static void find_sources(ergi_drm_card *card, bool is_awake, const ergi_gpu_metrics *metrics) {
    ergi_sensor *sensor = &card->base;
    erg_sensor_model *model = &sensor->model;
    bool has_two_dies = card->product_id == MI250X || card->product_id == MI250;
    /* AMD's own tools give the MI200 series the same unit. That of Radeon cards is not known. */
    bool knows_unit = metrics->states_energy_unit || has_two_dies || card->product_id == MI210;
    model->has_counter = knows_unit && !isnan(metrics->joules);

    double watts = 0;
    model->has_power = is_awake ? !ergi_sysfs_is_hopeless(read_power(sensor, &watts))
                                : ergi_sysfs_has(&card->hwmon, "power1_average") ||
                                      ergi_sysfs_has(&card->hwmon, "power1_input");
    if (has_two_dies)
        model->warnings |= ERG_WARNING_SHARED_SENSOR;
    if (has_two_dies && is_awake && !model->has_counter && watts == 0) {
        model->has_power = false;
        ERGI_COPY_STRING(sensor->unreadable_reason,
                         "this is the second die of its card: measure the first, whose sensor "
                         "covers both");
    } else if (!ergi_sensor_is_readable(sensor)) {
        snprintf(sensor->unreadable_reason, sizeof sensor->unreadable_reason,
                 "amdgpu reports no power for this GPU: %.200s", erg_last_error());
    }
}

static bool set_up(ergi_drm_card *card) {
    erg_sensor_model *model = &card->base.model;
    bool is_awake = ergi_drm_check_awake(card) == ERG_OK;
    ergi_gpu_metrics metrics = ergi_gpu_metrics_parse(NULL, 0);
    if (is_awake) {
        read_metrics(card, &metrics);
        ergi_drm_read_limit(card, limit_files, &model->power_limit_watts);
    }
    if (is_apu(card, &metrics))
        model->warnings |= ERG_WARNING_INCLUDES_CPU;
    bool has_partitions = is_awake && is_partitioned(card);
    if (has_partitions)
        model->warnings |= ERG_WARNING_SHARED_SENSOR;
    card->kfd = ergi_kfd_find_board(&card->base.id.pci, has_partitions);
    card->ops.list_users = card->kfd.count ? list_users : NULL;
    find_sources(card, is_awake, &metrics);
    /* Assumed: AMD does not document how its firmware filters the power. */
    model->power_period_seconds = 0.05;
    model->power_lag_seconds = 0.05;
    card->ops.read_counter = model->has_counter ? read_counter : NULL;
    card->ops.read_power = model->has_power ? read_power : NULL;
    card->ops.read_state = read_state;
    card->ops.read_load = read_load;
    return true;
}

static erg_status discover(ergi_sensor_list *sensors) {
    return ergi_drm_discover("amdgpu", set_up, sensors);
}

const ergi_sensor_backend ergi_amdgpu_backend = {
    .name = "amdgpu",
    .remedy = "an AMD GPU needs the kernel's amdgpu driver",
    .discover = discover,
};
