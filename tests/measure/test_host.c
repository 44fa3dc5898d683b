/* The program that the library lives in. */
#include "measure/live.h"

#include <dirent.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void assert_child_succeeded(pid_t child) {
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static bool refuses_inherited(erg_device *device, erg_monitor *monitor, erg_span *span) {
    erg_energy energy = ERG_INIT(erg_energy);
    erg_span *other;
    bool refuses = erg_monitor_stop(monitor) == ERG_ERROR_FORKED &&
                   erg_monitor_energy(monitor, ERG_MONITOR_TOTAL, &energy) == ERG_ERROR_FORKED &&
                   erg_region_end(span) == ERG_ERROR_FORKED &&
                   erg_span_energy(span, &energy) == ERG_ERROR_FORKED &&
                   erg_region_begin(device, "child", &other) == ERG_ERROR_FORKED &&
                   erg_label_energy(device, "parent", &energy, NULL) == ERG_ERROR_FORKED &&
                   erg_device_power(device, &(double){0}) == ERG_ERROR_FORKED;
    erg_span_release(span);
    erg_monitor_destroy(monitor);
    return refuses;
}

static void a_fork_harms_neither_side(void **state) {
    erg_device *device = use_gpus("mig=0");
    erg_monitor *monitor = start_monitor(device);
    erg_span *span = begin_region(device, "parent");
    double joules = 0;
    for (int i = 0; i < 10; i++) {
        joules += work(0.05, KERNEL_WATTS);
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            _exit(!refuses_inherited(device, monitor, span));
        }
        assert_child_succeeded(child);
    }
    assert_ok(erg_region_end(span));
    erg_energy energies[] = {resolve(span), finish_monitor(monitor)};
    assert_measures_above_idle(energies[0], joules);
    assert_measures_above_idle(energies[1], joules);
}

static bool measures_and_launches(void) {
    erg_device *device;
    erg_context *context;
    erg_kernel *kernel;
    erg_builtin_launch launch = ERG_INIT(erg_builtin_launch);
    erg_energy energy = ERG_INIT(erg_energy);
    return erg_device_default(&device) == ERG_OK &&
           erg_context_create(device, ERG_FRAMEWORK_CUDA, &context) == ERG_OK &&
           erg_builtin_create(context, "fma", 0.01, &kernel, &launch) == ERG_OK &&
           erg_launch_energy(NULL, kernel, &launch.range, &energy) == ERG_OK && energy.joules > 0 &&
           energy.method != ERG_METHOD_MODELLED;
}

static void a_child_of_a_monitoring_parent_can_use_cuda(void **state) {
#ifdef __SANITIZE_THREAD__
    skip(); /* It allows no new thread after a fork. */
#endif
    erg_monitor *monitor = start_monitor(use_gpus("mig=0"));
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(!measures_and_launches());
    }
    assert_child_succeeded(child);
    assert_true(finish_monitor(monitor).joules > 0);
}

/* Kept where the leak checker sees them. */
static void *volatile left_behind[3];

static void exit_with_work_in_flight(const char *gpus) {
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        erg_device *device = use_gpus("%s", gpus);
        job endless = job_create(device, "endless", 1000);
        left_behind[0] = start_monitor(device);
        left_behind[1] = begin_region(device, "open");
        left_behind[2] = job_launch(endless);
        erg_span_release(job_launch(endless));
        job_destroy(endless);
        pause_for(2);
        exit(0);
    }
    assert_child_succeeded(child);
}

static void exit_does_not_wait_for_spans(void **state) {
    exit_with_work_in_flight("mig=0");
}

static void exit_does_not_wait_for_a_blocked_sensor(void **state) {
    exit_with_work_in_flight("block_from=1.5");
}

static int thread_count(void) {
    DIR *tasks = opendir("/proc/self/task");
    assert_that(tasks, "cannot list the threads");
    int count = 0;
    for (struct dirent *entry; (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static void a_shutdown_ends_the_threads_and_measuring_starts_again(void **state) {
    for (int round = 0; round < 3; round++) {
        erg_device *device;
        assert_ok(erg_init());
        assert_ok(erg_device_find("0000:10:00.0", &device));
        erg_span *span = begin_region(device, "round");
        job last = job_create(device, "last", 0.2);
        erg_device_release(device);
        erg_shutdown();
        double joules = work(0.4, KERNEL_WATTS);
        assert_ok(erg_region_end(span));
        int threads = thread_count();
        erg_energy energy = resolve(span);
        assert_measures_above_idle(energy, joules);
        /* The queued launch holds the last reference, so the tracker has to end itself. */
        erg_span_release(job_launch(last));
        job_destroy(last);
        while (thread_count() > threads - 2)
            pause_for(0.02);
    }
}

static volatile sig_atomic_t signals_handled;

static void count_signal(int number) {
    signals_handled++;
}

static void signals_stay_with_the_program(void **state) {
    signal(SIGINT, count_signal);
    struct sigaction before[SIGSYS] = {0};
    for (int number = 1; number < SIGSYS; number++)
        sigaction(number, NULL, &before[number]);
    erg_device *device = use_gpus("mig=0");
    erg_monitor *monitor = start_monitor(device);
    erg_span_release(begin_region(device, "any"));
    for (int number = 1; number < SIGSYS; number++) {
        struct sigaction after = {0};
        sigaction(number, NULL, &after);
        assert_true(after.sa_handler == before[number].sa_handler);
    }
    /* While this thread blocks the signal, none of the library's may take it. */
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_BLOCK, &interrupt, NULL);
    kill(getpid(), SIGINT);
    assert_true(finish_monitor(monitor).joules > 0);
    assert_int_equal(signals_handled, 0);
    int number;
    assert_int_equal(sigwait(&interrupt, &number), 0);
}

static void a_decimal_comma_changes_no_report(void **state) {
    erg_monitor *monitor = start_monitor(use_gpus("mig=0"));
    pause_for(0.3);
    assert_ok(erg_monitor_stop(monitor));
    char plain[512];
    char local[512];
    erg_monitor_describe(monitor, 0.0125, plain, sizeof plain);
    bool has_comma = setlocale(LC_NUMERIC, "comma") && *localeconv()->decimal_point == ',';
    erg_monitor_describe(monitor, 0.0125, local, sizeof local);
    erg_monitor_destroy(monitor);
    if (!has_comma)
        skip();
    assert_string_equal(local, plain);
    assert_contains(local, "12.50 g/kWh");
}

static void *flood(void *device) {
    erg_span *span;
    for (double end = erg_now() + 3;
         erg_now() < end && erg_region_begin(device, "flood", &span) == ERG_OK;)
        erg_span_release(span);
    return NULL;
}

static void a_flood_from_many_threads_fits_in_bounded_memory(void **state) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip(); /* Sanitizers keep memory that was freed. */
#endif
    erg_device *device = use_gpus("mig=0");
    pthread_t threads[4];
    for (size_t i = 0; i < ERGI_COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, flood, device), 0);
    for (size_t i = 0; i < ERGI_COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    assert_in_range(usage.ru_maxrss / 1024, 1, 200);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fork_harms_neither_side),
        cmocka_unit_test(a_child_of_a_monitoring_parent_can_use_cuda),
        cmocka_unit_test(exit_does_not_wait_for_spans),
        cmocka_unit_test(exit_does_not_wait_for_a_blocked_sensor),
        cmocka_unit_test(a_shutdown_ends_the_threads_and_measuring_starts_again),
        cmocka_unit_test(signals_stay_with_the_program),
        cmocka_unit_test(a_decimal_comma_changes_no_report),
        real_time_test(a_flood_from_many_threads_fits_in_bounded_memory),
    };
    return RUN_APART(tests, argv);
}
