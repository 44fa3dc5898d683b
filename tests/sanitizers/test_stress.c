/* 32 threads that use the whole measuring API at once, on two fake GPUs.
 *
 * The kernels here draw no power, and the GPUs idle at different powers. So however the threads
 * interleave, every result has one right value: its own GPU's watts times its seconds. */
#include "measure/live.h"

#include <gpuerg_private.h>

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 32, GPUS = 2, BURST = 20, HANG_SECONDS = 280 };

#define FAKE_MACHINE "idle=120,kernel_watts=0,temperature=40;idle=210,kernel_watts=0,temperature=41"
static const double kernel_seconds = 0.0005; /* the fake's default */

typedef enum { HOST, QUEUE, KERNEL, LABELS } label;
static const char *const label_names[LABELS] = {"host", "queue", "step"};

typedef struct {
    const char *pci;
    double watts;
    double celsius;
    atomic_int spans[LABELS];
    _Atomic(erg_span *) parcel; /* an open region, for whichever thread comes next */
} gpu;

static gpu gpus[GPUS] = {{.pci = "0000:10:00.0", .watts = 120, .celsius = 40},
                         {.pci = "0000:11:00.0", .watts = 210, .celsius = 41}};
static atomic_int precise_results;

/* What one thread works with in one turn. */
typedef struct {
    gpu *gpu;
    erg_device *device;
    erg_context *context;
    erg_queue *queue;
    erg_kernel *kernel;
    erg_monitor *monitor; /* of both GPUs */
    erg_budget *budget;
} bench;

static const double ample_joules = 1e9;

/* Of so many 95% intervals some may miss, but none by its own width again. */
static void check_energy(erg_energy energy, double watts) {
    assert_false(energy.warnings & ERG_WARNING_SENSOR_GAP);
    double truth = watts * energy.seconds;
    assert_that(fabs(energy.joules - truth) <= 2 * energy.joules_error,
                "%g J +- %g in %g s at %g W, with the warnings %#x", energy.joules,
                energy.joules_error, energy.seconds, watts, energy.warnings);
    assert_int_not_equal(energy.method, ERG_METHOD_MODELLED);
    /* An error bar as wide as the value would let anything pass. */
    if (energy.joules_error < 0.2 * truth)
        precise_results++;
}

static void check_span(const bench *at, erg_span *span, double least_seconds) {
    erg_energy energy = resolve(span);
    assert_that(energy.seconds >= 0.99 * least_seconds, "a span lasted %g s", energy.seconds);
    check_energy(energy, at->gpu->watts);
}

static erg_span *begin_on_host(const bench *at) {
    at->gpu->spans[HOST]++;
    return begin_region(at->device, label_names[HOST]);
}

static erg_span *launch(const bench *at, erg_queue *queue) {
    erg_span *span;
    at->gpu->spans[KERNEL]++;
    assert_ok(erg_launch_span(queue, at->kernel, &one_thread, &span));
    return span;
}

static void mark_host_regions(const bench *at) {
    erg_span *outer = begin_on_host(at);
    for (int i = 0; i < BURST; i++) {
        erg_span *inner = begin_on_host(at);
        pause_for(0.005);
        erg_span_release(inner);
    }
    assert_ok(erg_region_end(outer));
    check_span(at, outer, BURST * 0.005);
}

static void mark_a_queue_region(const bench *at) {
    erg_span *region;
    at->gpu->spans[QUEUE]++;
    assert_ok(erg_region_begin_on(at->queue, label_names[QUEUE], &region));
    for (int i = 0; i < BURST; i++)
        assert_ok(erg_launch(at->queue, at->kernel, &one_thread));
    assert_ok(erg_region_end(region));
    check_span(at, region, BURST * kernel_seconds);
}

static void launch_and_resolve(const bench *at) {
    erg_span *first = launch(at, at->queue);
    for (int i = 0; i < BURST; i++)
        erg_span_release(launch(at, i % 2 ? at->queue : NULL));
    while (!erg_span_is_ready(first))
        pause_for(0.01);
    check_span(at, first, kernel_seconds);
}

/* The span may then be all that keeps the device alive. */
static void launch_and_leave(const bench *at) {
    erg_span_release(launch(at, at->queue));
}

static void resolve_parcel(const bench *at, erg_span *parcel) {
    if (!parcel)
        return;
    assert_ok(erg_region_end(parcel));
    check_span(at, parcel, 0);
}

static void hand_over_a_region(const bench *at) {
    resolve_parcel(at, atomic_exchange(&at->gpu->parcel, begin_on_host(at)));
}

static void read_a_label(const bench *at) {
    erg_span *span = begin_on_host(at);
    pause_for(0.05);
    erg_span_release(span);
    const char *names[LABELS];
    size_t count;
    assert_ok(erg_label_list(at->device, names, LABELS, &count));
    assert_in_range(count, 1, LABELS);
    erg_energy energy = ERG_INIT(erg_energy);
    int64_t spans;
    assert_ok(erg_label_energy(at->device, label_names[HOST], &energy, &spans));
    assert_in_range(spans, 1, at->gpu->spans[HOST]);
    assert_true(energy.joules > 0);
}

static void run_a_monitor(const bench *at) {
    erg_monitor *monitor = start_monitor(at->device);
    pause_for(0.2);
    read_monitor(monitor, 0);
    assert_ok(erg_monitor_stop(monitor));
    check_energy(read_monitor(monitor, 0), at->gpu->watts);
    erg_monitor_destroy(monitor);
}

static void read_the_monitor_of_both(const bench *at) {
    assert_ok(erg_monitor_set_every_tick(at->monitor, at->gpu == gpus));
    erg_reading readings[16];
    size_t count;
    assert_ok(erg_monitor_take_readings(at->monitor, 0, readings, ERGI_COUNT_OF(readings), &count));
    for (size_t i = 0; i < count; i++)
        if (readings[i].kind == ERG_READING_POWER)
            assert_near(readings[i].value, gpus[0].watts, 0.01);
    erg_sensor_model model = ERG_INIT(erg_sensor_model);
    assert_ok(erg_monitor_get_sensor_model(at->monitor, 1, &model));
    assert_true(model.has_counter);
    char text[1024];
    assert_true(erg_monitor_describe(at->monitor, 0.5, text, sizeof text) > 0);
}

static void launch_within_budgets(const bench *at) {
    for (int i = 0; i < 3; i++) {
        at->gpu->spans[KERNEL]++;
        assert_ok(erg_budget_launch(at->budget, at->queue, at->kernel, &one_thread, NULL));
    }
    double left;
    assert_ok(erg_budget_left(at->budget, &left, NULL));
    assert_true(left > 0 && left <= ample_joules);
    assert_status(erg_budget_check(at->budget, 2 * ample_joules), ERG_ERROR_BUDGET_REFUSED);
}

static void look_up_the_device(const bench *at) {
    erg_device_identity identity = ERG_INIT(erg_device_identity);
    assert_ok(erg_device_get_identity(at->device, &identity));
    erg_device *found, *all[GPUS];
    assert_ok(erg_device_find_by_uuid(identity.uuid, &found));
    assert_int_equal(erg_device_compare(found, at->device), 0);
    size_t count;
    assert_ok(erg_device_list(ERG_DEVICES_ALL, all, GPUS, &count));
    assert_int_equal(count, GPUS);
    erg_device_info info = ERG_INIT(erg_device_info);
    assert_ok(erg_device_get_info(found, &info));
    assert_int_equal(info.framework, ERG_FRAMEWORK_CUDA);
    erg_device_state now = ERG_INIT(erg_device_state);
    assert_ok(erg_device_get_state(found, &now));
    assert_true(isnan(now.temperature_celsius) || now.temperature_celsius == at->gpu->celsius);
    erg_device_release(found);
    for (size_t i = 0; i < GPUS; i++)
        erg_device_release(all[i]);
}

static void read_the_power(const bench *at) {
    double watts;
    assert_ok(erg_device_power(at->device, &watts));
    assert_near(watts, at->gpu->watts, 0.01);
}

static void (*const activities[])(const bench *) = {
    mark_host_regions,  mark_a_queue_region,   launch_and_resolve, launch_and_leave,
    hand_over_a_region, read_a_label,          run_a_monitor,      read_the_monitor_of_both,
    look_up_the_device, launch_within_budgets, read_the_power,
};

static void open_gpu(bench *at, gpu *which) {
    at->gpu = which;
    assert_ok(erg_init());
    assert_ok(erg_device_find(which->pci, &at->device));
    erg_shutdown();
    assert_ok(erg_context_create(at->device, ERG_FRAMEWORK_CUDA, &at->context));
    assert_ok(erg_queue_create(at->context, &at->queue));
}

static void close_gpu(const bench *at) {
    erg_device_release(at->device);
    erg_context_destroy(at->context);
    erg_queue_destroy(at->queue);
}

static void load_kernel(bench *at) {
    static const char ptx[] = ".version 7.0\n.visible .entry step() { ret; }\n";
    erg_program_source source = {sizeof source, ERG_LANGUAGE_PTX, ptx, .skip_cache = true};
    erg_program *program;
    assert_ok(erg_program_create(at->context, &source, &program));
    assert_ok(erg_kernel_create(program, NULL, &at->kernel));
    erg_program_destroy(program);
}

/* What the threads share, where the test has opened it. */
static bench shared[GPUS];

/* Each thread does each activity once, starting from a different one. */
static void *take_turns(void *argument) {
    size_t thread = *(const size_t *)argument;
    for (size_t turn = thread; turn < thread + ERGI_COUNT_OF(activities); turn++) {
        size_t index = (thread / 2 + turn) % GPUS;
        bench at = shared[index];
        bool is_own = !at.device || thread % 4 == 0;
        if (is_own)
            open_gpu(&at, &gpus[index]);
        load_kernel(&at);
        activities[turn % ERGI_COUNT_OF(activities)](&at);
        erg_kernel_destroy(at.kernel);
        if (is_own)
            close_gpu(&at);
    }
    return NULL;
}

static pthread_t threads[THREADS];

static void start_threads(void *(*run)(void *)) {
    static size_t numbers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        numbers[i] = i;
        assert_int_equal(pthread_create(&threads[i], NULL, run, &numbers[i]), 0);
    }
}

static void join_threads(void) {
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *stop_monitor_and_budget(void *unused) {
    assert_ok(erg_monitor_stop(shared[0].monitor));
    assert_ok(erg_budget_stop(shared[0].budget));
    double both = gpus[0].watts + gpus[1].watts;
    check_energy(read_monitor(shared[0].monitor, ERG_MONITOR_TOTAL), both);
    double left;
    erg_energy spent = ERG_INIT(erg_energy);
    assert_ok(erg_budget_left(shared[0].budget, &left, &spent));
    assert_near(left, ample_joules - spent.joules, 1e-3);
    check_energy(spent, both);
    return NULL;
}

static void run_every_activity(void) {
    alarm(HANG_SECONDS);
    erg_monitor_options options = {sizeof options, .keep_readings = true};
    assert_ok(erg_monitor_start(&options, &shared[0].monitor));
    assert_ok(erg_budget_start(ample_joules, NULL, &shared[0].budget));
    shared[1].monitor = shared[0].monitor;
    shared[1].budget = shared[0].budget;
    start_threads(take_turns);
    join_threads();
    for (size_t i = 0; i < GPUS; i++)
        resolve_parcel(&(bench){.gpu = &gpus[i]}, gpus[i].parcel);
    start_threads(stop_monitor_and_budget);
    join_threads();
    erg_monitor_destroy(shared[0].monitor);
    erg_budget_destroy(shared[0].budget);
    assert_in_range(precise_results, THREADS, INT_MAX);
}

static void threads_share_devices_and_no_span_is_lost(void **state) {
    setenv("FAKE_GPUS", FAKE_MACHINE, 1);
    assert_ok(erg_init());
    for (size_t i = 0; i < GPUS; i++)
        open_gpu(&shared[i], &gpus[i]);
    run_every_activity();
    for (size_t i = 0; i < GPUS; i++) {
        for (label each = HOST; each < LABELS; each++)
            check_energy(label_energy(shared[i].device, label_names[each], gpus[i].spans[each]),
                         gpus[i].watts);
        close_gpu(&shared[i]);
    }
    erg_shutdown();
}

/* Nothing holds the library open, so its devices are made and dropped all the time. */
static void threads_measure_across_each_others_shutdowns(void **state) {
    setenv("FAKE_GPUS", FAKE_MACHINE, 1);
    run_every_activity();
}

static void *poll_the_power(void *unused) {
    for (double end = erg_now() + 3; erg_now() < end;) {
        double watts;
        assert_ok(erg_device_power(shared[0].device, &watts));
        assert_near(watts, gpus[0].watts, 0.01);
    }
    return NULL;
}

static void threads_that_poll_the_power_all_get_an_answer(void **state) {
    shared[0] = (bench){.gpu = gpus, .device = use_gpus("idle=120,cost=0.002")};
    start_threads(poll_the_power);
    join_threads();
}

static atomic_int threads_at_work;

static void *work_until_exit(void *argument) {
    bench at = {0};
    open_gpu(&at, &gpus[*(const size_t *)argument % GPUS]);
    load_kernel(&at);
    for (threads_at_work++;; pause_for(0.02)) {
        erg_monitor *monitor = start_monitor(at.device);
        erg_span *region = begin_on_host(&at);
        launch_and_leave(&at);
        erg_span_release(region);
        erg_monitor_destroy(monitor);
    }
    return NULL;
}

static void a_process_exits_while_its_threads_measure(void **state) {
    setenv("FAKE_GPUS", FAKE_MACHINE, 1);
    alarm(HANG_SECONDS);
    pid_t child = fork();
    if (child == 0) {
        alarm(HANG_SECONDS);
        start_threads(work_until_exit);
        while (threads_at_work < THREADS)
            pause_for(0.01);
        pause_for(0.5);
        exit(0);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_devices_and_no_span_is_lost),
        cmocka_unit_test(threads_measure_across_each_others_shutdowns),
        cmocka_unit_test(threads_that_poll_the_power_all_get_an_answer),
        cmocka_unit_test(a_process_exits_while_its_threads_measure),
    };
    /* Otherwise cmocka ends the process without a word when another thread's assertion fails. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    return RUN_APART(tests, argv);
}
