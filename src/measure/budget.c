/* A budget is a monitor with a limit. */
#include "base/error.h"
#include "base/fork.h"
#include "base/sized.h"
#include "measure/meter.h"
#include "measure/monitor.h"
#include "model/energy.h"
#include "model/energy_text.h"
#include "runtime/timing.h"

#include <gpuerg/budget.h>
#include <gpuerg_private.h>

#include <stdlib.h>

/* One tick of an NVIDIA counter. */
static const double reading_interval = 0.1;

/* For a device that tells no power limit. */
static const double assumed_limit_watts = 1500;
/* A board may pass its power limit for a moment. */
static const double limit_margin = 1.5;

/* What is known of one of the monitor's devices. */
typedef struct {
    bool is_charged; /* unless it turns out to be unused */
    double limit_watts;
    double measured_seconds;
    double measured_joules;
    double recent_watts;
    bool is_silent;
} account;

struct erg_budget {
    unsigned generation;
    double limit;
    erg_monitor *monitor;
    bool owns_monitor;
    pthread_mutex_t lock; /* guards the accounts */
    account *accounts;
};

/* The sum over the devices that count. */
typedef struct {
    erg_energy measured;
    double spent_joules;
    bool is_blind; /* a sensor that is awake has given nothing, in the time that it is allowed */
} balance;

static erg_status check_limit(double joules) {
    if (joules > 0)
        return ERG_OK;
    return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "a budget has to be over 0 J, not %g", joules);
}

static erg_status require_sensor(erg_device *device) {
    ergi_sensor *sensor;
    ERGI_TRY(ergi_device_check(device));
    erg_status status = ergi_device_sensor(ergi_device_board(device), &sensor);
    if (status != ERG_OK)
        return ERGI_FAIL(status, "a budget needs a sensor: %s", erg_last_error());
    return ERG_OK;
}

static erg_status check_fit(const char *what, double expected, double left) {
    if (left <= 0)
        return ERGI_FAIL(ERG_ERROR_BUDGET_REFUSED, "%s was refused: the budget is used up", what);
    if (expected > left)
        return ERGI_FAIL(ERG_ERROR_BUDGET_REFUSED,
                         "%s was refused: it needs about %s, and the budget has %s left", what,
                         ERGI_QUANTITY(expected, "J"), ERGI_QUANTITY(left, "J"));
    return ERG_OK;
}

static erg_status check_spending(double spent, double limit) {
    if (spent > limit)
        return ERGI_FAIL(ERG_ERROR_OVER_BUDGET, "the work used %s, over its budget of %s",
                         ERGI_QUANTITY(spent, "J"), ERGI_QUANTITY(limit, "J"));
    return ERG_OK;
}

static erg_device *device_of(const erg_kernel *kernel) {
    return erg_context_device(erg_kernel_context(kernel));
}

erg_status erg_launch_within(erg_queue *queue, erg_kernel *kernel, const erg_range *range,
                             double joules, erg_energy *energy) {
    double expected;
    ERGI_TRY(check_limit(joules));
    ERGI_TRY(ERGI_SIZED_CHECK(energy));
    ERGI_TRY(erg_launch_predict(kernel, range, &expected));
    ERGI_TRY(require_sensor(device_of(kernel)));
    ERGI_TRY(check_fit(erg_kernel_name(kernel), expected, joules));
    erg_energy result = ERG_INIT(erg_energy);
    ERGI_TRY(erg_launch_energy(queue, kernel, range, &result));
    ERGI_TRY(ERGI_SIZED_WRITE(energy, &result));
    return check_spending(result.joules, joules);
}

static erg_status start_monitor(erg_budget *budget, const erg_budget_options *watched) {
    erg_monitor_options options = {.size = sizeof options,
                                   .devices = watched->devices,
                                   .device_count = watched->device_count,
                                   .interval_seconds = reading_interval};
    ERGI_TRY(erg_monitor_start(&options, &budget->monitor));
    if (erg_monitor_device_count(budget->monitor) == 0)
        return ERGI_FAIL(ERG_ERROR_NO_SENSOR, "a budget needs a GPU with a sensor, and none is "
                                              "visible; `gpuerg devices` says why");
    if (ergi_monitor_leaves_gpus_out(budget->monitor))
        return ERGI_FAIL(ERG_ERROR_NO_SENSOR,
                         "a budget needs every GPU's sensor, and one cannot be read; `gpuerg "
                         "devices` says why. Give the devices that the work uses");
    return erg_monitor_set_every_tick(budget->monitor, true);
}

static erg_status open_account(erg_budget *budget, size_t index) {
    erg_device *device = erg_monitor_device(budget->monitor, index);
    erg_device_identity identity = ERG_INIT(erg_device_identity);
    erg_sensor_model model = ERG_INIT(erg_sensor_model);
    erg_use use;
    ERGI_TRY(erg_monitor_get_use(budget->monitor, index, &use));
    /* Should the program move to a hidden GPU without a sensor, all its time counts as missed. */
    if (use != ERG_USE_HIDDEN)
        ERGI_TRY(require_sensor(device));
    ERGI_TRY(erg_device_get_identity(device, &identity));
    ERGI_TRY(erg_monitor_get_sensor_model(budget->monitor, index, &model));
    budget->accounts[index] = (account){
        .is_charged = (budget->owns_monitor || identity.kind == ERG_DEVICE_GPU) &&
                      ergi_monitor_is_first_on_sensor(budget->monitor, index),
        .limit_watts = model.power_limit_watts > 0 ? model.power_limit_watts : assumed_limit_watts};
    return ERG_OK;
}

static erg_status watch(erg_budget *budget, const erg_budget_options *options) {
    budget->monitor = options->monitor;
    budget->owns_monitor = !options->monitor;
    if (budget->owns_monitor)
        ERGI_TRY(start_monitor(budget, options));
    size_t count = erg_monitor_device_count(budget->monitor);
    budget->accounts = calloc(count + 1, sizeof(account));
    if (!budget->accounts)
        return ERGI_OUT_OF_MEMORY();
    for (size_t i = 0; i < count; i++)
        ERGI_TRY(open_account(budget, i));
    return ERG_OK;
}

static void destroy(erg_budget *budget) {
    if (budget->owns_monitor)
        erg_monitor_destroy(budget->monitor);
    free(budget->accounts);
    pthread_mutex_destroy(&budget->lock);
    free(budget);
}

erg_status erg_budget_start(double joules, const erg_budget_options *options, erg_budget **budget) {
    ERGI_REQUIRE(budget);
    *budget = NULL;
    ERGI_TRY(check_limit(joules));
    erg_budget_options whole;
    ERGI_TRY(ERGI_SIZED_READ(&whole, options));
    erg_budget *started = malloc(sizeof *started);
    if (!started)
        return ERGI_OUT_OF_MEMORY();
    *started = (erg_budget){
        .generation = ergi_generation(), .limit = joules, .lock = PTHREAD_MUTEX_INITIALIZER};
    erg_status status = watch(started, &whole);
    if (status == ERG_OK)
        *budget = started;
    else
        destroy(started);
    return status;
}

void erg_budget_destroy(erg_budget *budget) {
    if (budget && !ergi_is_inherited(budget->generation))
        destroy(budget);
}

/* A device's joules up to `seconds` after the start. Nothing is known of the time that its sensor
 * has missed, so that counts at the power limit. The moments that a healthy sensor has yet to
 * report count at the power before them. */
static double charge(account *own, const erg_energy *measured, double seconds) {
    bool is_known = !isnan(measured->joules);
    double seen_seconds = is_known ? measured->coverage * measured->seconds : 0;
    double joules = is_known ? measured->joules : 0;
    if (measured->warnings & ERG_WARNING_SENSORS_DISAGREE)
        joules = fmax(joules, measured->integrated_joules);
    double news = seen_seconds - own->measured_seconds;
    if (news >= reading_interval / 2) {
        /* On a shared board, the difference also holds what was revised of the last minute. */
        own->recent_watts =
            fmin(fdim(joules, own->measured_joules) / news, limit_margin * own->limit_watts);
        own->measured_seconds = seen_seconds;
        own->measured_joules = joules;
    }
    if (!is_known && (measured->warnings & ERG_WARNING_ASLEEP))
        return 0;
    double answered_until = own->is_silent ? seconds : is_known ? measured->seconds : 0;
    return joules + own->limit_watts * fmax(0, answered_until - seen_seconds) +
           own->recent_watts * fmax(0, seconds - answered_until);
}

static erg_status add_device(erg_budget *budget, size_t index, balance *sum) {
    const double catch_up_seconds = 0.25;
    account *own = &budget->accounts[index];
    erg_use use;
    ERGI_TRY(erg_monitor_get_use(budget->monitor, index, &use));
    if (!own->is_charged || use == ERG_USE_UNUSED || use == ERG_USE_HIDDEN)
        return ERG_OK;
    own->is_silent =
        ergi_monitor_is_silent(budget->monitor, index, own->is_silent ? 0 : catch_up_seconds);
    double start, stop;
    erg_energy measured = ERG_INIT(erg_energy);
    ERGI_TRY(erg_monitor_get_times(budget->monitor, &start, &stop));
    ERGI_TRY(erg_monitor_own_energy(budget->monitor, index, &measured));
    double seconds = fmin(stop, erg_now()) - start;
    own->is_silent |= !isnan(stop); /* nothing more will come */
    sum->spent_joules += charge(own, &measured, seconds);
    sum->is_blind |= isnan(measured.joules) && !(measured.warnings & ERG_WARNING_ASLEEP) &&
                     seconds > ERGI_SENSOR_PATIENCE;
    return erg_energy_add(&sum->measured, &measured);
}

static erg_status add_up(erg_budget *budget, balance *sum) {
    ERGI_REQUIRE(budget);
    double start, stop;
    ERGI_TRY(erg_monitor_get_times(budget->monitor, &start, &stop));
    *sum = (balance){.measured = ergi_unknown_energy(fmin(stop, erg_now()) - start, 0)};
    erg_status status = ERG_OK;
    pthread_mutex_lock(&budget->lock);
    for (size_t i = 0; status == ERG_OK && i < erg_monitor_device_count(budget->monitor); i++)
        status = add_device(budget, i, sum);
    pthread_mutex_unlock(&budget->lock);
    return status;
}

erg_status erg_budget_left(erg_budget *budget, double *joules, erg_energy *measured) {
    ERGI_REQUIRE(joules);
    balance sum;
    ERGI_TRY(add_up(budget, &sum));
    *joules = sum.is_blind ? NAN : budget->limit - sum.spent_joules;
    return measured ? ERGI_SIZED_WRITE(measured, &sum.measured) : ERG_OK;
}

erg_status erg_budget_poll(erg_budget *budget, double *seconds) {
    /* Far from the limit, a total may be 1.5 s old, and a GPU may start to count at any time. */
    const double near_seconds = 3, shortest_pause = 0.02, longest_pause = 1;
    ERGI_REQUIRE(seconds);
    balance sum;
    ERGI_TRY(add_up(budget, &sum));
    double left = budget->limit - sum.spent_joules, highest_watts = 0;
    for (size_t i = 0; i < erg_monitor_device_count(budget->monitor); i++)
        highest_watts +=
            budget->accounts[i].is_charged ? limit_margin * budget->accounts[i].limit_watts : 0;
    double pause = left / highest_watts - near_seconds;
    *seconds = left > 0 ? fmin(fmax(pause, shortest_pause), longest_pause) : 0;
    return pause < shortest_pause ? erg_monitor_set_every_tick(budget->monitor, true) : ERG_OK;
}

static erg_status check_total(erg_budget *budget) {
    balance sum;
    ERGI_TRY(add_up(budget, &sum));
    return check_spending(sum.spent_joules, budget->limit);
}

erg_status erg_budget_stop(erg_budget *budget) {
    ERGI_REQUIRE(budget);
    ERGI_TRY(erg_monitor_stop(budget->monitor));
    return check_total(budget);
}

static erg_status admit(erg_budget *budget, const char *what, double expected) {
    ERGI_REQUIRE(budget);
    double start, stop, left;
    ERGI_TRY(erg_monitor_get_times(budget->monitor, &start, &stop));
    if (!isnan(stop))
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "the budget has been stopped");
    ERGI_TRY(erg_budget_left(budget, &left, NULL));
    if (isnan(left))
        return ERGI_FAIL(ERG_ERROR_NO_SENSOR,
                         "%s was refused: a sensor has not answered since the budget started",
                         what);
    return check_fit(what, expected, left);
}

erg_status erg_budget_check(erg_budget *budget, double joules) {
    if (joules < 0)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "work cannot need %g J", joules);
    return admit(budget, "the work", joules);
}

static erg_status require_watched(const erg_budget *budget, const erg_kernel *kernel) {
    ERGI_REQUIRE(budget);
    erg_device *board = erg_device_board(device_of(kernel));
    for (size_t i = 0; i < erg_monitor_device_count(budget->monitor); i++)
        if (!erg_device_compare(erg_device_board(erg_monitor_device(budget->monitor, i)), board))
            return ERG_OK;
    return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "%s is on a device that the budget does not watch",
                     erg_kernel_name(kernel));
}

/* As a span, so that the launch is not taken for idling. */
static erg_status launch_and_finish(erg_queue *queue, erg_kernel *kernel, const erg_range *range) {
    if (!queue)
        ERGI_TRY(ergi_context_queue(erg_kernel_context(kernel), &queue));
    erg_span *span;
    ERGI_TRY(erg_launch_span(queue, kernel, range, &span));
    erg_span_release(span);
    return erg_queue_finish(queue);
}

erg_status erg_budget_launch(erg_budget *budget, erg_queue *queue, erg_kernel *kernel,
                             const erg_range *range, erg_energy *energy) {
    double expected;
    ERGI_TRY(erg_launch_predict(kernel, range, &expected));
    ERGI_TRY(require_watched(budget, kernel));
    ERGI_TRY(admit(budget, erg_kernel_name(kernel), expected));
    if (energy || isnan(expected))
        ERGI_TRY(erg_launch_energy(queue, kernel, range, energy ? energy : &ERG_INIT(erg_energy)));
    else
        ERGI_TRY(launch_and_finish(queue, kernel, range));
    return check_total(budget);
}
