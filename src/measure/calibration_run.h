/* One calibration in progress, and those of its stages that are not benchmarks. */
#ifndef ERGI_MEASURE_CALIBRATION_RUN_H
#define ERGI_MEASURE_CALIBRATION_RUN_H

#include "base/error.h"
#include "measure/sampler.h"
#include "model/sensor_fit.h"

#include <gpuerg/builtin.h>

typedef struct {
    erg_kernel *kernel;
    erg_builtin_launch launch;
} ergi_calibration_load;

typedef struct {
    erg_calibration_options options;
    erg_device *device;
    erg_device_kind kind;
    ergi_sampler *sampler;
    erg_queue *queue;
    ergi_calibration_load fma;
    ergi_calibration_load copy;
    const char *stage;
    double stage_deadline;
    bool is_cancelled;
    ergi_listener listener;
    erg_calibration result;
} ergi_calibration_run;

/* Fills in the device, its sampler and the options. */
erg_status ergi_calibration_begin(ergi_calibration_run *run, erg_device *device,
                                  const erg_calibration_options *options);

typedef erg_status (*ergi_calibration_stages)(ergi_calibration_run *run, double launch_seconds,
                                              double deadline);

/* Loads the kernels, and runs `stages` while the listener hears every tick. */
erg_status ergi_calibration_measure(ergi_calibration_run *run, ergi_calibration_stages stages,
                                    double deadline);

/* Fails if the device has turned out to be busy with other work, unless that is to be ignored. */
erg_status ergi_calibration_check_alone(const ergi_calibration_run *run);

/* Tells the caller of the stage. ERG_ERROR_CANCELLED once the caller has had enough. */
static inline erg_status ergi_calibration_report(ergi_calibration_run *run) {
    if (run->options.progress && !run->is_cancelled)
        run->is_cancelled = !run->options.progress(run->stage, run->options.user);
    if (run->is_cancelled)
        return ERGI_FAIL(ERG_ERROR_CANCELLED, "the calibration was stopped, and nothing stored");
    return ERG_OK;
}

/* Measures the idle power, and notes ERG_WARNING_OTHER_PROCESS if the device does not rest. */
erg_status ergi_calibrate_idle(ergi_calibration_run *run);

/* Runs the fma kernel so many times on end, and waits for that. */
erg_status ergi_calibration_burst(ergi_calibration_run *run, unsigned launches, ergi_burst *burst);

/* Switches the fma kernel on and off until the stage ends. The device has been idle. */
erg_status ergi_calibration_switch_load(ergi_calibration_run *run, double launch_seconds,
                                        ergi_step_response *seen);

/* Fits the lags to bursts of the fma kernel. The device has been idle. */
erg_status ergi_calibrate_lag(ergi_calibration_run *run, double launch_seconds);

/* The mean power, or NaN if it is modelled or not to be believed. */
static inline double ergi_measured_watts(const erg_energy *energy) {
    const uint32_t disbelief =
        ERG_WARNING_MODELLED | ERG_WARNING_IMPLAUSIBLE_POWER | ERG_WARNING_ASLEEP;
    return energy->mean_watts > 0 && !(energy->warnings & disbelief) ? energy->mean_watts : NAN;
}

#endif
