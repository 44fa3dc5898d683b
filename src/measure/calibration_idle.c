/* Idle power, and whether the device is ours alone. */
#include "base/clock.h"
#include "base/error.h"
#include "measure/calibration_run.h"
#include "model/steady.h"

#include <stdio.h>
#include <stdlib.h>

/* Clocks stay up for a moment after the kernels were set up. */
static const double settling_seconds = 0.3;
static const double least_seconds = 0.8;
static const double precision = 0.02;
/* A desktop alone keeps a GPU a few per cent busy, and a processor always has something to do. */
static const double busy_gpu = 0.15;
static const double busy_processor = 0.25;

typedef struct {
    double total;
    double idle;
} processor_time;

/* Zero where /proc/stat does not tell. */
static processor_time read_processor_time(void) {
    enum { IDLE = 3, IOWAIT = 4, FIELDS = 7 };
    processor_time time = {0};
    char line[256] = "";
    FILE *file = fopen("/proc/stat", "re");
    if (!file)
        return time;
    char *next = fgets(line, sizeof line, file) ? line + sizeof "cpu" : line;
    fclose(file);
    for (int field = 0; field < FIELDS; field++) {
        double ticks = (double)strtoull(next, &next, 10);
        time.total += ticks;
        time.idle += field == IDLE || field == IOWAIT ? ticks : 0;
    }
    return time;
}

static bool was_processor_busy(processor_time before) {
    processor_time now = read_processor_time();
    return now.idle - before.idle < (1 - busy_processor) * (now.total - before.total);
}

/* The sampler's latest look, if that came after `since`. The caller holds the lock. */
static bool is_utilized(const ergi_timeline *timeline, double since) {
    const ergi_series *looks = &timeline->utilization;
    return looks->count && looks->items[looks->count - 1].time > since &&
           looks->items[looks->count - 1].value > busy_gpu;
}

/* Rests until the power is known well enough, or the stage ends. */
static erg_status rest(ergi_calibration_run *run, erg_energy *idle, bool *is_busy) {
    ergi_sampler *sampler = run->sampler;
    const ergi_timeline *timeline = &sampler->ledger.timeline;
    double start = erg_now();
    processor_time before = read_processor_time();
    pthread_mutex_lock(&sampler->lock);
    ergi_steady_power steady = ergi_steady_start(timeline, start);
    pthread_mutex_unlock(&sampler->lock);
    steady.next = fmax(steady.next, start + settling_seconds);
    for (;;) {
        ergi_sleep_until(erg_now() + 0.1);
        ERGI_TRY(ergi_calibration_report(run));
        pthread_mutex_lock(&sampler->lock);
        ergi_sampler_want_look(sampler);
        erg_status status = ergi_steady_update(&steady, timeline);
        *idle = ergi_steady_energy(&steady, timeline, 1);
        idle->warnings |= sampler->warnings;
        bool is_in_use = is_utilized(timeline, start);
        bool is_learning =
            timeline->model.has_counter && timeline->clock.state == ERGI_CLOCK_LEARNING;
        pthread_mutex_unlock(&sampler->lock);
        ERGI_TRY(status);
        /* Utilisation is up to a second old, so it may still show work that has ended. And ticks
         * are placed loosely until their clock is known. Both are worth a fresh start. */
        double now = erg_now();
        if (is_in_use || (is_learning && now < (start + run->stage_deadline) / 2))
            steady = (ergi_steady_power){.next = fmax(steady.next, now)};
        bool is_known = !sampler->sensor || idle->joules_error <= precision * idle->joules;
        if (now >= run->stage_deadline ||
            (now >= start + least_seconds && is_known && !is_in_use)) {
            *is_busy = is_in_use || (run->kind == ERG_DEVICE_CPU && was_processor_busy(before));
            return ERG_OK;
        }
    }
}

erg_status ergi_calibrate_idle(ergi_calibration_run *run) {
    erg_energy idle;
    bool is_busy;
    ERGI_TRY(rest(run, &idle, &is_busy));
    run->result.warnings |= is_busy ? ERG_WARNING_OTHER_PROCESS : 0;
    if (!run->sampler->sensor)
        return ERG_OK;
    run->result.warnings |= idle.warnings & ERG_WARNING_OTHER_PROCESS;
    /* A power that wanders this much is not that of a device at rest. */
    bool is_level = !(idle.joules_error > 10 * precision * idle.joules);
    run->result.idle_watts = is_level && !is_busy ? ergi_measured_watts(&idle) : NAN;
    return ERG_OK;
}
