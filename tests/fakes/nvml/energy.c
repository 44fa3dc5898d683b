/* The counter, the samples and the power readings. Each is a function of time and the load alone,
 * so that all processes agree. */
#include "fakes/nvml/fake.h"

#include <math.h>
#include <time.h>

static bool lacks(int gpu, const char *key) {
    return fake_board_flag(gpu, key) || fake_board_flag(gpu, "no_sensor");
}

/* From -1 to 1, and the same whenever it is asked for. */
static double scatter(int gpu, double index, int stream) {
    uint64_t bits = (uint64_t)(int64_t)index << 8 | (uint64_t)(gpu << 2 | stream);
    for (int round = 0; round < 3; round++)
        bits = (bits ^ bits >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    return (double)(bits >> 11) / 0x1p52 - 1;
}

static double period(int gpu) {
    return fake_board_number(gpu, "period", 0.100003);
}

static double tick_before(int gpu, double time) {
    return floor((time - fake_board_number(gpu, "phase", 0.037)) / period(gpu));
}

static double time_of_tick(int gpu, double tick) {
    return fake_board_number(gpu, "phase", 0.037) + tick * period(gpu);
}

static unsigned milliwatts_of(int gpu, double watts) {
    return (unsigned)lround(1e3 * fmax(watts, 0) * fake_board_number(gpu, "scale", 1));
}

static double counter_at_tick(int gpu, double tick) {
    double glitch_every = fake_board_number(gpu, "glitch_every", 0);
    double late = glitch_every > 0 && fmod(tick, glitch_every) == 0 ? 0.04 : 0;
    return fake_board_at(gpu, time_of_tick(gpu, tick + late)).counter_joules +
           fake_board_number(gpu, "noise", 0) * period(gpu) * scatter(gpu, tick, 0) / 2;
}

static double suspended_joules(int gpu) {
    double watts = fake_board_number(gpu, "suspended_watts", 0);
    struct timespec boot;
    double before;
    do {
        before = fake_board_now();
        clock_gettime(CLOCK_BOOTTIME, &boot);
    } while (fake_board_now() - before > 0.01);
    return watts * round((double)boot.tv_sec + 1e-9 * (double)boot.tv_nsec - before);
}

static double counter_at(int gpu, double time) {
    time = fake_board_flag(gpu, "frozen") ? 1 : fmin(time, fake_nvml_time(gpu, "frozen_from"));
    double joules = counter_at_tick(gpu, tick_before(gpu, time)) + suspended_joules(gpu);
    double restart = fake_nvml_time(gpu, "restart_at");
    if (time >= restart)
        joules -= counter_at_tick(gpu, tick_before(gpu, restart));
    joules += fake_board_number(gpu, "module_watts", 0) * time_of_tick(gpu, tick_before(gpu, time));
    return joules * fake_board_number(gpu, "scale", 1) * fake_board_number(gpu, "counter_scale", 1);
}

/* What the reads have taken by the latest tick: each at most 81% of the time since the last. */
static double drained_joules(int gpu, double now) {
    static struct { double read_at, taken, shown; } reads[FAKE_BOARD_MAX_GPUS];
    double drain = fake_board_number(gpu, "drain", 0);
    if (drain == 0)
        return 0;
    double others = fmin(drain * fake_board_number(gpu, "other_reads", 0), 0.81);
    double tick = tick_before(gpu, now);
    if (tick > tick_before(gpu, reads[gpu].read_at))
        reads[gpu].shown = reads[gpu].taken + others * counter_at_tick(gpu, tick);
    reads[gpu].taken +=
        fake_board_at(gpu, now).watts * fmin(drain, (0.81 - others) * (now - reads[gpu].read_at));
    reads[gpu].read_at = now;
    return reads[gpu].shown;
}

static double shown_watts(int gpu, double time, double watts) {
    double instead = fake_board_number(gpu, "false_watts", 0);
    bool is_false = fmod(tick_before(gpu, time), fake_board_number(gpu, "false_every", 1)) == 0;
    return instead > 0 && is_false ? instead : watts;
}

ergi_nvml_result nvmlDeviceGetTotalEnergyConsumption(ergi_nvml_device device,
                                                     unsigned long long *millijoules) {
    FAKE_NVML_ENTER(device);
    if (lacks(device->gpu, "no_counter"))
        return ERGI_NVML_ERROR_NOT_SUPPORTED;
    double cost = fake_board_number(device->gpu, "counter_cost", 0.0028);
    fake_nvml_sleep(cost / 2);
    double now = fake_board_now();
    *millijoules = (unsigned long long)llround(
        1e3 * (counter_at(device->gpu, now) - drained_joules(device->gpu, now)));
    fake_nvml_sleep(cost / 2);
    return ERGI_NVML_SUCCESS;
}

/* Kept until the wall clock steps, so that a sample has the same stamp in every call. */
double fake_nvml_wall_ahead(void) {
    static _Atomic double kept;
    for (;;) {
        struct timespec wall;
        double before = fake_board_now();
        clock_gettime(CLOCK_REALTIME, &wall);
        if (fake_board_now() - before > 1e-4)
            continue;
        double ahead = (double)wall.tv_sec + 1e-9 * (double)wall.tv_nsec - before;
        if (fabs(ahead - kept) > 1e-3)
            kept = ahead;
        return kept;
    }
}

static unsigned copy_samples(int gpu, unsigned long long after, unsigned capacity,
                             ergi_nvml_sample *samples) {
    double interval = fake_board_number(gpu, "sample_period", 0.02);
    double jitter = fake_board_number(gpu, "sample_jitter", 0);
    double noise = fake_board_number(gpu, "noise", 0);
    double ahead = fake_nvml_wall_ahead();
    double newest = floor((fake_board_now() - jitter) / interval);
    unsigned count = 0;
    for (int age = (int)fake_board_number(gpu, "samples_kept", 119) - 1; age >= 0; age--) {
        double index = newest - age;
        double time = index * interval + jitter * scatter(gpu, index, 1);
        unsigned long long stamp = (unsigned long long)((time + ahead) * 1e6);
        if (stamp <= after || count == capacity)
            continue;
        double watts =
            fake_board_at(gpu, time - fake_board_number(gpu, "sample_delay", 0.0032)).sample_watts +
            noise * scatter(gpu, index, 2);
        /* The driver promises nothing about the rest of the union. */
        samples[count] = (ergi_nvml_sample){stamp, {.as_long_long = -1}};
        samples[count++].value.as_unsigned = milliwatts_of(gpu, shown_watts(gpu, time, watts));
    }
    return count;
}

ergi_nvml_result nvmlDeviceGetSamples(ergi_nvml_device device, int kind, unsigned long long after,
                                      int *type, unsigned *count, ergi_nvml_sample *samples) {
    FAKE_NVML_ENTER(device);
    int gpu = device->gpu;
    if (kind != ERGI_NVML_TOTAL_POWER_SAMPLES || lacks(gpu, "no_samples"))
        return ERGI_NVML_ERROR_NOT_SUPPORTED;
    if (!samples || *count == 0)
        return ERGI_NVML_ERROR_INVALID_ARGUMENT;
    fake_nvml_sleep(fake_board_number(gpu, "samples_cost", 0.0003));
    unsigned copied = lacks(gpu, "empty_samples") ? 0 : copy_samples(gpu, after, *count, samples);
    if (copied == 0)
        return ERGI_NVML_ERROR_NOT_FOUND;
    *type = ERGI_NVML_VALUE_TYPE_UNSIGNED_INT;
    *count = copied;
    return ERGI_NVML_SUCCESS;
}

static ergi_nvml_result read_power(int gpu, bool average, unsigned *milliwatts) {
    if (lacks(gpu, "no_power"))
        return ERGI_NVML_ERROR_NOT_SUPPORTED;
    double window = average ? 1 : fake_board_number(gpu, "instant_window", 0.025);
    double end = time_of_tick(gpu, tick_before(gpu, fake_board_now()));
    double joules = fake_board_at(gpu, end).joules - fake_board_at(gpu, end - window).joules;
    *milliwatts = milliwatts_of(gpu, shown_watts(gpu, fake_board_now(), joules / window));
    return ERGI_NVML_SUCCESS;
}

static bool has_average(int gpu) {
    return fake_board_number(gpu, "capability", 0) > 8;
}

ergi_nvml_result nvmlDeviceGetPowerUsage(ergi_nvml_device device, unsigned *milliwatts) {
    FAKE_NVML_ENTER(device);
    return read_power(device->gpu, has_average(device->gpu), milliwatts);
}

ergi_nvml_result nvmlDeviceGetFieldValues(ergi_nvml_device device, int count,
                                          ergi_nvml_field *fields) {
    FAKE_NVML_ENTER(device);
    int gpu = device->gpu;
    for (ergi_nvml_field *field = fields; field < fields + count; field++) {
        bool average = field->id == ERGI_NVML_FI_DEV_POWER_AVERAGE && has_average(gpu);
        bool instant = field->id == ERGI_NVML_FI_DEV_POWER_INSTANT && !lacks(gpu, "no_instant");
        field->type = ERGI_NVML_VALUE_TYPE_UNSIGNED_INT;
        field->result = (average || instant) && field->scope == ERGI_NVML_POWER_SCOPE_GPU
                            ? read_power(gpu, average, &field->value.as_unsigned)
                            : ERGI_NVML_ERROR_NOT_SUPPORTED;
        double beside = fake_board_number(gpu, "module_watts", 0);
        if (field->scope == ERGI_NVML_POWER_SCOPE_MODULE && beside > 0) {
            field->result = ERGI_NVML_SUCCESS;
            field->value.as_unsigned =
                milliwatts_of(gpu, fake_board_at(gpu, fake_board_now()).watts + beside);
        }
    }
    return ERGI_NVML_SUCCESS;
}

ergi_nvml_result nvmlDeviceGetC2cModeInfoV(ergi_nvml_device device, ergi_nvml_c2c_mode *mode) {
    FAKE_NVML_ENTER(device);
    mode->is_enabled = fake_board_flag(device->gpu, "c2c");
    return mode->is_enabled ? ERGI_NVML_SUCCESS : ERGI_NVML_ERROR_NOT_SUPPORTED;
}
