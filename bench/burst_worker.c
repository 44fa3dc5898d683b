/* Runs bursts of the built-in fma kernel on request, so that gpuerg, its peers and the reference
 * all measure the very same work.
 *
 *     burst_worker SECONDS_PER_LAUNCH [READINGS.csv]
 *
 * It prints the time per launch that it reached, then answers each line of standard input:
 *
 *     LAUNCHES          start end
 *     LAUNCHES LABEL    start end joules joules_error idle_watts method warnings
 *     begin LABEL       start
 *     end               as the second, for the caller's own work since "begin"
 *
 * The first form makes no region. With a file, a monitor's raw readings are written to it. */
#include "check.h"

#include <string.h>

enum { CALIBRATION_ROUNDS = 3, CALIBRATION_LAUNCHES = 20, READINGS_AT_ONCE = 256 };

typedef struct work {
    erg_queue *queue;
    erg_kernel *kernel;
    erg_range range;
} work;

static void run(const work *job, long launches) {
    for (long i = 0; i < launches; i++)
        check(erg_launch(job->queue, job->kernel, &job->range));
    check(erg_queue_finish(job->queue));
}

/* Scales the kernel until a launch takes about `wanted` seconds, and returns what it takes. */
static double calibrate(work *job, double wanted) {
    double scale = 1, seconds = wanted;
    for (int round = 0; round < CALIBRATION_ROUNDS; round++) {
        scale *= wanted / seconds;
        erg_builtin_launch launch = ERG_INIT(erg_builtin_launch);
        erg_kernel_destroy(job->kernel);
        check(
            erg_builtin_create(erg_queue_context(job->queue), "fma", scale, &job->kernel, &launch));
        job->range = launch.range;
        run(job, CALIBRATION_LAUNCHES); /* to raise the clocks */
        double start = erg_now();
        run(job, CALIBRATION_LAUNCHES);
        seconds = (erg_now() - start) / CALIBRATION_LAUNCHES;
    }
    return seconds;
}

static void print_energy(erg_span *span) {
    erg_energy energy = ERG_INIT(erg_energy);
    check(erg_span_energy(span, &energy));
    erg_span_release(span);
    printf(" %.9g %.9g %.9g %s %u", energy.joules, energy.joules_error, energy.idle_watts,
           erg_method_name(energy.method), energy.warnings);
}

static void answer(const work *job, erg_device *device, char *request) {
    bool is_callers = strcmp(strtok(request, " \n"), "begin") == 0;
    const char *label = strtok(NULL, " \n");

    erg_span *span = NULL;
    double start = erg_now();
    if (label)
        check(erg_region_begin(device, label, &span));
    if (is_callers) {
        printf("%.9f\n", start);
        for (int c = 0; c != '\n' && c != EOF;)
            c = getchar();
    } else {
        run(job, strtol(request, NULL, 10));
    }
    if (span)
        check(erg_region_end(span));
    printf("%.9f %.9f", start, erg_now());
    if (span)
        print_energy(span);
    printf("\n");
}

static void write_header(erg_monitor *monitor, FILE *file) {
    erg_sensor_model model = ERG_INIT(erg_sensor_model);
    check(erg_monitor_get_sensor_model(monitor, 0, &model));
    fprintf(file,
            "# has_counter=%d has_power=%d has_history=%d counter_period_seconds=%.9g"
            " counter_lag_seconds=%.9g counter_wrap_joules=%.9g power_period_seconds=%.9g"
            " power_lag_seconds=%.9g power_window_seconds=%.9g power_delay_seconds=%.9g"
            " power_limit_watts=%.9g warnings=%u\n"
            "kind,start,end,value\n",
            model.has_counter, model.has_power, model.has_history, model.counter_period_seconds,
            model.counter_lag_seconds, model.counter_wrap_joules, model.power_period_seconds,
            model.power_lag_seconds, model.power_window_seconds, model.power_delay_seconds,
            model.power_limit_watts, model.warnings);
}

static void write_readings(erg_monitor *monitor, FILE *file) {
    erg_reading readings[READINGS_AT_ONCE];
    size_t count = 0;
    do {
        check(erg_monitor_take_readings(monitor, 0, readings, READINGS_AT_ONCE, &count));
        for (size_t i = 0; i < count; i++)
            fprintf(file, "%d,%.9f,%.9f,%.15g\n", readings[i].kind, readings[i].start,
                    readings[i].end, readings[i].value);
    } while (count == READINGS_AT_ONCE);
    if (fflush(file) != 0) {
        perror("writing the readings");
        exit(EXIT_FAILURE);
    }
}

static erg_monitor *start_recording(erg_device *device, const char *path, FILE **file) {
    *file = fopen(path, "w");
    if (!*file) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    erg_monitor_options options = ERG_INIT(erg_monitor_options);
    options.devices = &device;
    options.device_count = 1;
    options.keep_readings = true;
    erg_monitor *monitor = NULL;
    check(erg_monitor_start(&options, &monitor));
    write_header(monitor, *file);
    return monitor;
}

int main(int argc, char **argv) {
    double wanted = argc > 1 ? strtod(argv[1], NULL) : 0;
    if (!(wanted > 0) || argc > 3) {
        fprintf(stderr, "usage: burst_worker SECONDS_PER_LAUNCH [READINGS.csv]\n");
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);

    erg_device *device = NULL;
    check(erg_device_default(&device));
    FILE *file = NULL;
    erg_monitor *monitor = argc > 2 ? start_recording(device, argv[2], &file) : NULL;

    erg_context *context = NULL;
    work job = {0};
    check(erg_context_create(device, ERG_FRAMEWORK_NONE, &context));
    check(erg_queue_create(context, &job.queue));
    printf("%.9g\n", calibrate(&job, wanted));

    char request[256];
    while (fgets(request, sizeof request, stdin)) {
        answer(&job, device, request);
        if (monitor)
            write_readings(monitor, file);
    }

    if (monitor) {
        check(erg_monitor_stop(monitor));
        write_readings(monitor, file);
        erg_monitor_destroy(monitor);
    }
    if (file)
        fclose(file);
    erg_kernel_destroy(job.kernel);
    erg_queue_destroy(job.queue);
    erg_context_destroy(context);
    erg_device_release(device);
    return 0;
}
