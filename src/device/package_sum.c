#include "device/package_sum.h"

#include "base/error.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

static const double most_package_watts = 1000;

typedef struct {
    ergi_sensor sensor;
    ergi_sensor_ops ops;
    ergi_sensor_list packages;
    double joules;
    double read_at;      /* the start of the latest read that succeeded */
    bool has_lost_count; /* since then */
    double last[];       /* each package's previous reading; NaN before the first */
} package_sum;

/* The packages wrap at different moments, so their sum cannot be unwrapped afterwards. NaN if
 * `seconds` are so long, as in a process that was stopped, that a turn may have gone unseen. */
static double advance(double last, double now, const erg_sensor_model *model, double seconds) {
    if (isnan(last))
        return 0;
    double wrap = model->counter_wrap_joules;
    double most_joules = fmin(model->power_limit_watts, most_package_watts) * seconds;
    double joules = now >= last ? now - last : now + wrap - last;
    bool restarted = now < last && (joules < 0 || joules > wrap / 2);
    if (wrap > 0 && (restarted ? joules : joules + wrap) <= most_joules)
        return NAN;
    return restarted ? 0 : joules;
}

static erg_status read_counter(ergi_sensor *sensor, double *joules) {
    package_sum *sum = (package_sum *)sensor;
    double start = erg_now();
    for (size_t i = 0; i < sum->packages.count; i++) {
        ergi_sensor *package = sum->packages.items[i];
        double now;
        ERGI_TRY(package->ops->read_counter(package, &now));
        double step = advance(sum->last[i], now, &package->model, erg_now() - sum->read_at);
        sum->has_lost_count |= isnan(step);
        sum->joules += isnan(step) ? 0 : step;
        sum->last[i] = now;
    }
    /* A counter that starts again leaves a gap in the result, rather than too small a figure. */
    if (sum->has_lost_count)
        sum->joules = 0;
    sum->has_lost_count = false;
    sum->read_at = start;
    *joules = sum->joules;
    return ERG_OK;
}

static erg_status read_power(ergi_sensor *sensor, double *watts) {
    const ergi_sensor_list *packages = &((package_sum *)sensor)->packages;
    *watts = 0;
    for (size_t i = 0; i < packages->count; i++) {
        double one;
        ERGI_TRY(packages->items[i]->ops->read_power(packages->items[i], &one));
        *watts += one;
    }
    return ERG_OK;
}

static void destroy(ergi_sensor *sensor) {
    package_sum *sum = (package_sum *)sensor;
    for (size_t i = 0; i < sum->packages.count; i++)
        sum->packages.items[i]->ops->destroy(sum->packages.items[i]);
    free(sum->packages.items);
    free(sum);
}

static void describe(package_sum *sum, size_t expected) {
    ergi_sensor *sensor = &sum->sensor;
    if (sum->packages.count != expected) {
        ERGI_COPY_STRING(sensor->unreadable_reason, "not every processor package has a sensor");
        return;
    }
    double limit = 0;
    for (size_t i = 0; i < sum->packages.count; i++) {
        const ergi_sensor *package = sum->packages.items[i];
        if (!ergi_sensor_is_readable(package)) {
            ERGI_COPY_STRING(sensor->unreadable_reason, package->unreadable_reason);
            return;
        }
        limit += package->model.power_limit_watts;
        sum->last[i] = NAN;
    }
    sensor->name = sum->packages.items[0]->name;
    sensor->model = sum->packages.items[0]->model;
    sensor->model.has_history = false;
    sum->ops.read_counter = sensor->model.has_counter ? read_counter : NULL;
    sum->ops.read_power = sensor->model.has_power ? read_power : NULL;
    sensor->model.counter_wrap_joules = 0;
    sensor->model.power_limit_watts = limit;
}

erg_status ergi_package_sum_create(const ergi_sensor_backend *backend, size_t expected,
                                   ergi_sensor **sensor) {
    package_sum *sum = calloc(1, sizeof *sum + expected * sizeof *sum->last);
    if (!sum)
        return ERGI_OUT_OF_MEMORY();
    sum->ops.destroy = destroy;
    sum->sensor = (ergi_sensor){
        .ops = &sum->ops,
        .name = backend->name,
        .id.kind = ERG_DEVICE_CPU,
        .model = {.size = sizeof(erg_sensor_model), .power_limit_watts = NAN},
    };
    if (backend->discover(&sum->packages) == ERG_OK)
        describe(sum, expected);
    else
        ERGI_COPY_STRING(sum->sensor.unreadable_reason, erg_last_error());
    *sensor = &sum->sensor;
    return ERG_OK;
}
