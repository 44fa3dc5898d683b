/* A process whose CPU time and memory are watched from outside. It prints a line once it is
 * running, and ends with its standard input.
 *
 *     resident nvml       only initialises NVML: the floor for any tool
 *     resident monitor    holds a monitor
 *     resident regions    is always inside a region, and starts a new one every 10 ms */
#include "check.h"
#include "driver.h"

#include <poll.h>
#include <string.h>

enum { FOREVER = -1, REGION_MILLISECONDS = 10 };

static bool input_ends_within(int milliseconds) {
    struct pollfd input = {.fd = 0, .events = POLLIN};
    return poll(&input, 1, milliseconds) != 0;
}

static void say_running(void) {
    printf("running\n");
    fflush(stdout);
}

static void hold_nvml(void) {
    void *device = NULL;
    DRIVER_CALL("libnvidia-ml.so.1", nvmlInit_v2, (void), );
    DRIVER_CALL("libnvidia-ml.so.1", nvmlDeviceGetHandleByIndex_v2, (unsigned, void **), 0,
                &device);
    say_running();
    input_ends_within(FOREVER);
}

static void hold_monitor(void) {
    erg_monitor *monitor = NULL;
    check(erg_monitor_start(NULL, &monitor));
    say_running();
    input_ends_within(FOREVER);
    erg_monitor_destroy(monitor);
}

static void make_regions(void) {
    erg_device *device = NULL;
    size_t count = 0;
    check(erg_device_list(ERG_DEVICES_MEASURABLE_GPUS, &device, 1, &count));
    if (count == 0) {
        fprintf(stderr, "no GPU here has a sensor\n");
        exit(EXIT_FAILURE);
    }
    say_running();
    for (bool ended = false; !ended;) {
        erg_span *span = NULL;
        check(erg_region_begin(device, "step", &span));
        ended = input_ends_within(REGION_MILLISECONDS);
        erg_span_release(span);
    }
    erg_device_release(device);
}

int main(int argc, char **argv) {
    const char *mode = argc == 2 ? argv[1] : "";
    if (strcmp(mode, "nvml") == 0) {
        hold_nvml();
    } else if (strcmp(mode, "monitor") == 0) {
        hold_monitor();
    } else if (strcmp(mode, "regions") == 0) {
        make_regions();
    } else {
        fprintf(stderr, "usage: resident nvml|monitor|regions\n");
        return 2;
    }
    return 0;
}
