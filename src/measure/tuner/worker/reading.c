#include "measure/tuner/reading.h"

#include "base/error.h"
#include "measure/tuner/worker/worker.h"

#include <math.h>

erg_status ergi_worker_launch(ergi_worker *worker, const erg_range *range, double *seconds) {
    return ergi_time_one_launch(worker->queue, worker->kernel, range, seconds);
}

/* The first launch also loaded the kernel, so it only sets an upper bound. */
static erg_status time_launches(ergi_worker *worker, const erg_range *range, double first,
                                erg_tune_figures *figures) {
    figures->seconds = first;
    int repeats = first < 0.001 || (worker->target.runs_on_host && first < 0.1) ? 3 : first < 1;
    for (int i = 0; i < repeats; i++) {
        double seconds;
        ERGI_TRY(ergi_worker_launch(worker, range, &seconds));
        figures->seconds = fmin(figures->seconds, seconds);
    }
    /* On a processor, any other program can take a share of the time. */
    figures->seconds_error = worker->target.runs_on_host ? figures->seconds / 2 : 0;
    return ERG_OK;
}

erg_status ergi_worker_read(ergi_worker *worker, const ergi_request *request, double launch_seconds,
                            ergi_reply *reply) {
    const erg_range *range = &request->shape.range;
    if (request->stage == ERG_TUNE_STAGE_TIMED)
        return time_launches(worker, range, launch_seconds, &reply->figures);
    const ergi_load load = {worker->device, "tuning", worker->queue,
                            worker->kernel, range,    .launch_seconds = launch_seconds};
    erg_tune_reading reading;
    ERGI_TRY(ergi_read_load(&load, request->stage, request->watts, &reading));
    reply->figures = reading.figures;
    reply->method = reading.energy.method;
    reply->warnings = reading.energy.warnings;
    return ERG_OK;
}
