/* Where does a loop's energy go? Regions label its phases, and each label has a total. */
#include "workload.h"

#include <unistd.h>

enum { STEPS = 16, STEPS_PER_CHECKPOINT = 8, MAX_LABELS = 8 };

/* Without work, the device idles for that long. */
static void phase(erg_device *device, const char *label, const workload *work, double seconds) {
    erg_span *span = NULL;
    check(erg_region_begin(device, label, &span));
    if (work)
        workload_run(work, seconds);
    else
        usleep((useconds_t)(seconds * 1e6));
    check(erg_region_end(span));
    erg_span_release(span); /* it still counts towards its label */
}

static void print_totals(erg_device *device) {
    const char *labels[MAX_LABELS];
    size_t count = 0;
    check(erg_label_list(device, labels, MAX_LABELS, &count));
    for (size_t i = 0; i < count && i < MAX_LABELS; i++) {
        erg_energy energy = ERG_INIT(erg_energy);
        int64_t spans = 0;
        char text[256];
        check(erg_label_energy(device, labels[i], &energy, &spans));
        erg_energy_describe(&energy, text, sizeof text);
        printf("%-14s %2d x  %s\n", labels[i], (int)spans, text);
    }
}

int main(void) {
    erg_device *device = NULL;
    check(erg_device_default(&device));
    workload fma = workload_create(device, "fma");
    workload copy = workload_create(device, "copy");

    erg_span *epoch = NULL; /* regions nest */
    check(erg_region_begin(device, "epoch", &epoch));
    for (int step = 1; step <= STEPS; step++) {
        /* Batches differ in size, and so do the times. */
        phase(device, "wait for data", NULL, 0.02 + 0.015 * (step % 4));
        phase(device, "gather", &copy, 0.03 + 0.02 * (step % 3));
        phase(device, "compute", &fma, 0.07 + 0.02 * (step % 5));
        if (step % STEPS_PER_CHECKPOINT == 0)
            phase(device, "checkpoint", NULL, 0.4);
    }
    check(erg_region_end(epoch));
    erg_span_release(epoch);
    print_totals(device);

    workload_destroy(&copy);
    workload_destroy(&fma);
    erg_device_release(device);
    return 0;
}
