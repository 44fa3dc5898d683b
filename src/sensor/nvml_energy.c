/* An NVIDIA board's energy counter, power samples and power readings. */
#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "sensor/boards.h"
#include "sensor/nvml_sensor.h"

#include <math.h>

/* An H100's driver keeps 119 samples. */
enum { BATCH_SIZE = 256 };

static const double FRESH_SAMPLE_SECONDS = 0.1;
static const double USUAL_SAMPLE_PERIOD = 0.02;
/* Some drivers keep one sample a second, which says less than polling does. */
static const double LONGEST_SAMPLE_PERIOD = 0.05;

static erg_status read_counter(ergi_sensor *base, double *joules) {
    ergi_nvml_sensor *sensor = (ergi_nvml_sensor *)base;
    unsigned long long millijoules = 0;
    ergi_nvml_result result = ERGI_NVML_CALL(sensor->nvml, nvmlDeviceGetTotalEnergyConsumption,
                                             sensor->device, &millijoules);
    ERGI_TRY(ergi_nvml_check(sensor->nvml, result, "read the energy counter"));
    *joules = (double)millijoules / 1e3;
    return ERG_OK;
}

/* A board that answers is awake, so 0 is no reading, here or among the samples. */
static erg_status take_milliwatts(double milliwatts, double *watts) {
    if (milliwatts == 0)
        return ERGI_FAIL(ERG_ERROR_DRIVER, "NVML reports 0 W, which no running board draws");
    *watts = milliwatts / 1e3;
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
    for (size_t i = 0; result == ERGI_NVML_SUCCESS && i < received && i < BATCH_SIZE; i++) {
        batch[size] = (erg_reading){.start = (double)raw[i].wall_microseconds / 1e6,
                                    .value = ergi_nvml_number(type, raw[i].value) / 1e3};
        size += batch[size].value != 0;
    }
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
    return take_milliwatts(ergi_nvml_number(field.type, field.value), watts);
}

static erg_status read_power_usage(const ergi_nvml_sensor *sensor, double *watts) {
    unsigned milliwatts = 0;
    ergi_nvml_result result =
        ERGI_NVML_CALL(sensor->nvml, nvmlDeviceGetPowerUsage, sensor->device, &milliwatts);
    ERGI_TRY(ergi_nvml_check(sensor->nvml, result, "read the power"));
    return take_milliwatts(milliwatts, watts);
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

/* The mean time between the samples that the driver holds; NaN for too few to tell. */
static double sample_period(const erg_reading *samples, size_t count) {
    return count < 3 ? NAN : (samples[count - 1].start - samples[0].start) / (double)(count - 1);
}

static void describe_samples(erg_sensor_model *model, const ergi_nvidia_board *board,
                             double period) {
    bool is_usual = !(fabs(period / USUAL_SAMPLE_PERIOD - 1) > 0.3);
    model->power_period_seconds = is_usual ? USUAL_SAMPLE_PERIOD : period;
    model->power_lag_seconds = board->lag;
    model->power_delay_seconds = is_usual ? board->sample_delay : 0;
}

static void describe_power(ergi_nvml_sensor *sensor, const ergi_nvidia_board *board,
                           bool has_instant, bool has_usage) {
    erg_sensor_model *model = &sensor->base.model;
    /* A reading that sees only part of each period aliases on periodic load, and a mean does not.
     */
    bool prefers_average = !model->has_counter && !model->has_history && has_usage &&
                           board->usage_is_average && board->instant_window < board->period;
    sensor->reads_instant_power = has_instant && !prefers_average;
    if (model->has_history)
        return;
    model->power_period_seconds = board->period;
    model->power_window_seconds =
        board->usage_is_average && !sensor->reads_instant_power ? 1 : board->instant_window;
    model->power_lag_seconds = model->power_window_seconds == 0 ? board->lag : 0;
}

void ergi_nvml_probe_energy(ergi_nvml_sensor *sensor) {
    ergi_sensor *base = &sensor->base;
    double value;
    erg_reading samples[BATCH_SIZE];
    size_t count;
    erg_status counter = read_counter(base, &value);
    erg_status history = read_history(base, true, samples, BATCH_SIZE, &count);
    erg_status instant = read_instant_power(sensor, &value);
    erg_status usage = read_power_usage(sensor, &value);
    bool is_module = counts_module(sensor);
    if (is_module && (count > 0 || instant == ERG_OK || usage == ERG_OK))
        counter = ERG_ERROR_UNSUPPORTED;
    bool answered = counter == ERG_OK || count > 0 || instant == ERG_OK || usage == ERG_OK;
    sensor->sample_clock = (ergi_sample_clock){0};

    base->capability = compute_capability(sensor);
    const ergi_nvidia_board *board = ergi_nvidia_board_of(base->capability);
    bool has_instant = is_usable(instant, answered);
    bool has_usage = is_usable(usage, answered);
    double period = sample_period(samples, count);
    /* A driver that has just started holds no samples yet, but some never take any: wait for them
     * only where a counter keeps the total. */
    bool are_samples_quick = isnan(period) ? counter == ERG_OK : period <= LONGEST_SAMPLE_PERIOD;
    base->model = (erg_sensor_model){
        .size = sizeof base->model,
        .has_counter = is_usable(counter, answered),
        .has_power = has_instant || has_usage,
        .has_history = history == ERG_OK
                           ? are_samples_quick || (count > 0 && !has_instant && !has_usage)
                           : is_usable(history, answered),
        .counter_period_seconds = board->period,
        .power_ceiling_watts = ergi_board_ceiling_watts(ERG_VENDOR_NVIDIA, base->id.name),
        .counter_lag_seconds = 0.0125,
        .power_limit_watts = ergi_nvml_power_limit(sensor),
    };
    if (is_module && base->model.has_counter)
        base->model.warnings |= ERG_WARNING_INCLUDES_CPU;
    if (base->model.has_history)
        describe_samples(&base->model, board, period);
    describe_power(sensor, board, has_instant, has_usage);
    sensor->ops.read_counter = base->model.has_counter ? read_counter : NULL;
    sensor->ops.read_history = base->model.has_history ? read_history : NULL;
    sensor->ops.read_power = base->model.has_power ? read_power : NULL;
    if (!ergi_sensor_is_readable(base))
        snprintf(base->unreadable_reason, sizeof base->unreadable_reason,
                 "this GPU reports neither energy nor power: %.200s", erg_last_error());
}
