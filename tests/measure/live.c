#include "measure/live.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

const erg_range one_thread = {{1}, {1}};
char in_real_time;

#define CHOSEN_VARIABLE "LIVE_TEST"

enum { MOST_TESTS = 64 };

static erg_device *first_gpu;

static int run_alone(const struct CMUnitTest *test) {
    alarm(120);
    /* A file without a name, which nothing has to remove. */
    char load[64];
    snprintf(load, sizeof load, "/proc/self/fd/%d", memfd_create("load", 0));
    setenv("FAKE_GPU_LOAD", load, 1);
    const struct CMUnitTest alone[] = {*test};
    int failures = cmocka_run_group_tests_name(test->name, alone, NULL, NULL);
    erg_device_release(first_gpu);
    return failures;
}

static pid_t start_alone(const struct CMUnitTest *test, char *program) {
    pid_t child = fork();
    if (child == 0) {
        setenv(CHOSEN_VARIABLE, test->name, 1);
        char *command[] = {SIMULATE, program, NULL};
        char **first = test->initial_state == &in_real_time ? command + 1 : command;
        execv(*first, first);
        perror(*first);
        _exit(EXIT_FAILURE);
    }
    return child;
}

int run_apart(const struct CMUnitTest *tests, size_t count, char **arguments) {
    const char *chosen = getenv(CHOSEN_VARIABLE), *only = arguments[1];
    pid_t children[MOST_TESTS] = {0};
    assert_in_range(count, 1, MOST_TESTS);
    for (size_t i = 0; i < count; i++) {
        if (chosen && strcmp(tests[i].name, chosen) == 0)
            return run_alone(&tests[i]);
        if (!chosen && (!only || strstr(tests[i].name, only)))
            children[i] = start_alone(&tests[i], arguments[0]);
    }
    int failures = 0;
    for (size_t i = 0; i < count; i++) {
        int status = -1;
        if (children[i] == 0 || (waitpid(children[i], &status, 0) > 0 && status == 0))
            continue;
        fprintf(stderr, "%s ended with the wait status %#x\n", tests[i].name, (unsigned)status);
        failures++;
    }
    return failures;
}

erg_device *use_gpus(const char *format, ...) {
    char gpus[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(gpus, sizeof gpus, format, arguments);
    va_end(arguments);
    setenv("FAKE_GPUS", gpus, 1);
    assert_ok(erg_device_find("0000:10:00.0", &first_gpu));
    return first_gpu;
}

job job_create(erg_device *device, const char *name, double seconds) {
    char ptx[256];
    snprintf(ptx, sizeof ptx,
             ".version 7.0\n// fake: seconds=%.0fe-9 watts=%d\n.visible .entry %s() { ret; }\n",
             seconds * 1e9, KERNEL_WATTS, name);
    erg_program_source source = {sizeof source, ERG_LANGUAGE_PTX, ptx, .skip_cache = true};
    erg_context *context;
    erg_program *program;
    job created;
    assert_ok(erg_context_create(device, ERG_FRAMEWORK_CUDA, &context));
    assert_ok(erg_program_create(context, &source, &program));
    assert_ok(erg_kernel_create(program, name, &created.kernel));
    assert_ok(erg_queue_create(context, &created.queue));
    erg_program_destroy(program);
    erg_context_destroy(context);
    return created;
}

void job_destroy(job done) {
    erg_kernel_destroy(done.kernel);
    erg_queue_destroy(done.queue);
}

erg_span *job_launch(job queued) {
    erg_span *span;
    assert_ok(erg_launch_span(queued.queue, queued.kernel, &one_thread, &span));
    return span;
}

void pause_for(double seconds) {
    ergi_sleep_until(erg_now() + seconds);
}

double work(double seconds, double watts) {
    double start = erg_now() + 0.002;
    fake_board_add_load(0, start, start + seconds, watts);
    ergi_sleep_until(start + seconds);
    return seconds * watts;
}

void warm_up(erg_device *device) {
    erg_span *span = begin_region(device, "warm-up");
    erg_span_release(span);
    pause_for(0.9);
}

erg_span *begin_region(erg_device *device, const char *label) {
    erg_span *span;
    assert_ok(erg_region_begin(device, label, &span));
    return span;
}

erg_energy resolve(erg_span *span) {
    erg_energy energy = ERG_INIT(erg_energy);
    assert_ok(erg_span_energy(span, &energy));
    assert_true(erg_span_is_ready(span));
    erg_span_release(span);
    return energy;
}

erg_energy label_energy(erg_device *device, const char *label, int64_t expected_spans) {
    erg_energy energy = ERG_INIT(erg_energy);
    int64_t spans;
    assert_ok(erg_label_energy(device, label, &energy, &spans));
    assert_int_equal(spans, expected_spans);
    return energy;
}

erg_monitor *start_monitor(erg_device *device) {
    erg_monitor_options options = {sizeof options, &device, .device_count = 1};
    erg_monitor *monitor;
    assert_ok(erg_monitor_start(device ? &options : NULL, &monitor));
    return monitor;
}

erg_energy read_monitor(erg_monitor *monitor, size_t index) {
    erg_energy energy = ERG_INIT(erg_energy);
    assert_ok(erg_monitor_energy(monitor, index, &energy));
    return energy;
}

erg_energy finish_monitor(erg_monitor *monitor) {
    assert_returns_in_time(assert_ok(erg_monitor_stop(monitor)));
    erg_energy energy = read_monitor(monitor, ERG_MONITOR_TOTAL);
    erg_monitor_destroy(monitor);
    return energy;
}
