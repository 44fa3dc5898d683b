/* An NVIDIA board's energy counter, power samples and power readings. */
#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "sensor/nvml_sensor.h"

#include <math.h>

/* An H100's driver keeps 119 samples. */
enum { BATCH_SIZE = 256 };

static const double FRESH_SAMPLE_SECONDS = 0.1;

static erg_status read_counter(ergi_sensor *base, double *joules) {
    ergi_nvml_sensor *sensor = (ergi_nvml_sensor *)base;
    unsigned long long millijoules = 0;
    ergi_nvml_result result = ERGI_NVML_CALL(sensor->nvml, nvmlDeviceGetTotalEnergyConsumption,
                                             sensor->device, &millijoules);
    ERGI_TRY(ergi_nvml_check(sensor->nvml, result, "read the energy counter"));
    *joules = (double)millijoules / 1e3;
    return ERG_OK;
}

static erg_status read_samples(const ergi_nvml_sensor *sensor, double after_wall,
                               ergi_sample_clock *clock, erg_reading *samples, size_t capacity,
                               size_t *count) {
    ergi_nvml_sample raw[BATCH_SIZE];
    unsigned received = BATCH_SIZE;
    int type = ERGI_NVML_VALUE_TYPE_UNSIGNED_INT;
    ergi_nvml_result result = ERGI_NVML_CALL(
        sensor->nvml, nvmlDeviceGetSamples, sensor->device, ERGI_NVML_TOTAL_POWER_SAMPLES,
        (unsigned long long)llround(after_wall * 1e6), &type, &received, raw);
    *count = 0;
    if (result != ERGI_NVML_ERROR_NOT_FOUND) /* which means that nothing is new */
        ERGI_TRY(ergi_nvml_check(sensor->nvml, result, "read the power samples"));

    erg_reading batch[BATCH_SIZE];
    size_t size = 0;
    for (; result == ERGI_NVML_SUCCESS && size < received && size < BATCH_SIZE; size++)
        batch[size] = (erg_reading){.start = (double)raw[size].wall_microseconds / 1e6,
                                    .value = ergi_nvml_number(type, raw[size].value) / 1e3};
    *count = ergi_sample_clock_place(clock, ergi_read_clock_pair(), batch, size, samples, capacity);
    return ERG_OK;
}

static erg_status read_history(ergi_sensor *base, bool from_start, erg_reading *samples,
                               size_t capacity, size_t *count) {
    ergi_sample_clock *clock = &((ergi_nvml_sensor *)base)->sample_clock;
    if (from_start)
        *clock = (ergi_sample_clock){0};
    return read_samples((ergi_nvml_sensor *)base, clock->newest_wall, clock, samples, capacity,
                        count);
}

static erg_status read_newest_sample(const ergi_nvml_sensor *sensor, double *watts) {
    ergi_sample_clock clock = {.newest_wall = ergi_wall_clock() - FRESH_SAMPLE_SECONDS};
    erg_reading samples[BATCH_SIZE];
    size_t count;
    ERGI_TRY(read_samples(sensor, clock.newest_wall, &clock, samples, BATCH_SIZE, &count));
    if (count == 0)
        return ERGI_FAIL(ERG_ERROR_NOT_READY, "NVML has no recent power sample");
    *watts = samples[count - 1].value;
    return ERG_OK;
}

static erg_status read_instant_power(const ergi_nvml_sensor *sensor, double *watts) {
    ergi_nvml_field field = {.id = ERGI_NVML_FI_DEV_POWER_INSTANT,
                             .scope = ERGI_NVML_POWER_SCOPE_GPU};
    ergi_nvml_result result =
        ERGI_NVML_CALL(sensor->nvml, nvmlDeviceGetFieldValues, sensor->device, 1, &field);
    if (result == ERGI_NVML_SUCCESS)
        result = field.result;
    ERGI_TRY(ergi_nvml_check(sensor->nvml, result, "read the instant power"));
    *watts = ergi_nvml_number(field.type, field.value) / 1e3;
    return ERG_OK;
}

static erg_status read_power_usage(const ergi_nvml_sensor *sensor, double *watts) {
    unsigned milliwatts = 0;
    ergi_nvml_result result =
        ERGI_NVML_CALL(sensor->nvml, nvmlDeviceGetPowerUsage, sensor->device, &milliwatts);
    ERGI_TRY(ergi_nvml_check(sensor->nvml, result, "read the power"));
    *watts = milliwatts / 1e3;
    return ERG_OK;
}

static erg_status read_power(ergi_sensor *base, double *watts) {
    const ergi_nvml_sensor *sensor = (ergi_nvml_sensor *)base;
    if (base->model.has_history && read_newest_sample(sensor, watts) == ERG_OK)
        return ERG_OK;
    return sensor->reads_instant_power ? read_instant_power(sensor, watts)
                                       : read_power_usage(sensor, watts);
}

/* 90 for 9.0. A library too old to say drives an old board, so unknown is 0. */
static int compute_capability(const ergi_nvml_sensor *sensor) {
    int major = 0;
    int minor = 0;
    ergi_nvml_result result = ERGI_NVML_CALL(sensor->nvml, nvmlDeviceGetCudaComputeCapability,
                                             sensor->device, &major, &minor);
    return result == ERGI_NVML_SUCCESS ? 10 * major + minor : 0;
}

/* On a module with a Grace processor, the counter has the whole module's energy. A GB10 has the
 * same link but no module scope, and a driver that ignores the scope answers on any board. */
static bool counts_module(const ergi_nvml_sensor *sensor) {
    ergi_nvml_c2c_mode link = {0};
    ergi_nvml_field power = {.id = ERGI_NVML_FI_DEV_POWER_AVERAGE,
                             .scope = ERGI_NVML_POWER_SCOPE_MODULE};
    return ERGI_NVML_CALL(sensor->nvml, nvmlDeviceGetC2cModeInfoV, sensor->device, &link) ==
               ERGI_NVML_SUCCESS &&
           link.is_enabled &&
           ERGI_NVML_CALL(sensor->nvml, nvmlDeviceGetFieldValues, sensor->device, 1, &power) ==
               ERGI_NVML_SUCCESS &&
           power.result != ERGI_NVML_ERROR_NOT_SUPPORTED &&
           power.result != ERGI_NVML_ERROR_INVALID_ARGUMENT;
}

/* A source counts if it answered. Where none did, the fault may pass, so all that could count. */
static bool is_usable(erg_status status, bool any_answered) {
    return status == ERG_OK ||
           (!any_answered && (status == ERG_ERROR_DRIVER || status == ERG_ERROR_TIMEOUT));
}

/* NVML's manual: the plain reading is a 1 s average from Ampere on, except on the A100. */
static void describe_power(ergi_nvml_sensor *sensor, int capability, bool has_instant,
                           bool has_usage) {
    erg_sensor_model *model = &sensor->base.model;
    bool usage_is_average = capability > 80;
    /* The instant field of Hopper and its successors in the data centre sees only part of each
     * period, so its integral aliases on periodic load. That of the RTX boards sees all of it. */
    bool instant_has_gaps = capability >= 90 && capability < 120;
    bool will_be_integrated = !model->has_counter && !model->has_history;
    sensor->reads_instant_power =
        has_instant && !(has_usage && instant_has_gaps && will_be_integrated);
    model->has_power = has_instant || has_usage;
    if (model->has_history) {
        model->power_period_seconds = 0.02;
        /* Fitted to bursts on two H100s, which agreed within 0.3 ms. */
        model->power_lag_seconds = 0.0132;
        model->power_delay_seconds = capability == 90 ? 0.0032 : 0;
        return;
    }
    model->power_period_seconds = model->counter_period_seconds;
    if (usage_is_average && !sensor->reads_instant_power)
        model->power_window_seconds = 1;
    else if (usage_is_average && !instant_has_gaps)
        model->power_window_seconds = 0.1;
    else
        model->power_lag_seconds = model->counter_lag_seconds;
}

void ergi_nvml_probe_energy(ergi_nvml_sensor *sensor) {
    ergi_sensor *base = &sensor->base;
    double value;
    size_t count;
    erg_status counter = read_counter(base, &value);
    erg_status history = read_history(base, true, &(erg_reading){0}, 1, &count);
    erg_status instant = read_instant_power(sensor, &value);
    erg_status usage = read_power_usage(sensor, &value);
    bool is_module = counts_module(sensor);
    if (is_module && (count > 0 || instant == ERG_OK || usage == ERG_OK))
        counter = ERG_ERROR_UNSUPPORTED;
    bool answered = counter == ERG_OK || count > 0 || instant == ERG_OK || usage == ERG_OK;
    sensor->sample_clock = (ergi_sample_clock){0};

    int capability = compute_capability(sensor);
    base->capability = capability;
    base->model = (erg_sensor_model){
        .size = sizeof base->model,
        .has_counter = is_usable(counter, answered),
        /* A driver that has just started holds no sample yet, but some never take one: wait for
         * them only where a counter keeps the total. */
        .has_history =
            history == ERG_OK ? count > 0 || counter == ERG_OK : is_usable(history, answered),
        .counter_period_seconds = capability > 0 && capability < 75 ? 0.02 : 0.1,
        .counter_lag_seconds = 0.0125,
        .power_limit_watts = ergi_nvml_power_limit(sensor),
    };
    if (is_module && base->model.has_counter)
        base->model.warnings |= ERG_WARNING_INCLUDES_CPU;
    describe_power(sensor, capability, is_usable(instant, answered), is_usable(usage, answered));
    sensor->ops.read_counter = base->model.has_counter ? read_counter : NULL;
    sensor->ops.read_history = base->model.has_history ? read_history : NULL;
    sensor->ops.read_power = base->model.has_power ? read_power : NULL;
    if (!ergi_sensor_is_readable(base))
        snprintf(base->unreadable_reason, sizeof base->unreadable_reason,
                 "this GPU reports neither energy nor power: %.200s", erg_last_error());
}
