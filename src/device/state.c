/* What a device is doing, from a driver that may block. */
#include "base/error.h"
#include "base/future.h"
#include "base/sized.h"
#include "device/handle.h"
#include "device/registry.h"

#include <gpuerg_private.h>

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const double patience_seconds = 1.8;

typedef struct {
    erg_device *device; /* retained once the question is given up, which keeps the sensor alive */
    ergi_sensor *sensor;
    erg_device_state state;
} question;

static erg_status ask(void *argument) {
    question *asked = argument;
    return asked->sensor->ops->read_state(asked->sensor, &asked->state);
}

static void discard(void *argument) {
    question *asked = argument;
    asked->device->unanswered_questions--;
    erg_device_release(asked->device);
    free(asked);
}

/* A driver that still holds a question gets no other, so that threads do not pile up in it. */
static erg_status ask_in_time(erg_device *device, ergi_sensor *sensor, erg_device_state *state) {
    if (device->unanswered_questions > 0)
        return ERG_OK;
    question *asked = malloc(sizeof *asked);
    if (!asked)
        return ERGI_OUT_OF_MEMORY();
    *asked = (question){device, sensor, *state};
    ergi_future *future;
    erg_status status = ergi_future_start(ask, discard, asked, &future);
    if (status == ERG_OK && !ergi_future_wait(future, erg_now() + patience_seconds)) {
        erg_device_retain(device)->unanswered_questions++;
        ergi_future_abandon(future);
        return ERG_OK;
    }
    if (status == ERG_OK)
        ergi_future_finish(future);
    *state = asked->state;
    free(asked);
    return status;
}

/* What the sensor cannot tell, as when it sleeps, fails or blocks, stays unknown. */
erg_status erg_device_get_state(erg_device *device, erg_device_state *state) {
    ERGI_TRY(ergi_device_check(device));
    ERGI_TRY(ERGI_SIZED_CHECK(state));
    erg_device_state ours = {
        .size = sizeof ours,
        .temperature_celsius = NAN,
        .core_clock_hertz = NAN,
        .memory_clock_hertz = NAN,
        .utilization = NAN,
        .power_limit_watts = NAN,
        .memory_total_bytes = -1,
        .memory_free_bytes = -1,
        .throttled = -1,
    };
    ergi_sensor *sensor = device->sensor ? device->sensor : device->board->sensor;
    if (sensor && sensor->ops->read_state)
        ERGI_TRY(ask_in_time(device, sensor, &ours));
    if (sensor && isnan(ours.power_limit_watts) && sensor->model.power_limit_watts > 0)
        ours.power_limit_watts = sensor->model.power_limit_watts;
    if (!device->sensor) {
        ours.utilization = NAN;
        ours.memory_total_bytes = ours.memory_free_bytes = -1;
    }
    return ERGI_SIZED_WRITE(state, &ours);
}

bool erg_device_has_own_work(erg_device *device) {
    ergi_sensor *sensor = ergi_device_check(device) == ERG_OK ? device->board->sensor : NULL;
    pid_t pids[256];
    size_t count = 0;
    if (!sensor || !sensor->ops->list_users ||
        (sensor->ops->is_asleep && sensor->ops->is_asleep(sensor)) ||
        sensor->ops->list_users(sensor, pids, ERGI_COUNT_OF(pids), &count) != ERG_OK)
        return false;
    for (size_t i = 0; i < count && i < ERGI_COUNT_OF(pids); i++)
        if (pids[i] == getpid())
            return true;
    return false;
}
