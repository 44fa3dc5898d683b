/* Regions that follow each other without a pause, at the pace of 100 million a week, through the
 * ledger that live measurements use. The board knows what each label really took. */
#include "board.h"
#include "check.h"
#include "scale.h"

#include <math.h>

static const double region_seconds = 7 * 24 * 3600 / 1e8;
static const double tolerated_error = 1e-5;
/* By which an allocator's heap wavers. */
static const double heap_mebibytes = 1;

enum { LABELS = 3 };
static const char *const labels[LABELS] = {"load", "forward", "backward"};
static const double label_watts[LABELS] = {180, 470, 620};

static bool report_labels(erg_analysis *analysis, const double *true_joules, int64_t regions,
                          double total) {
    bool is_right = true;
    double sum = 0;
    for (int i = 0; i < LABELS; i++) {
        erg_energy energy = ERG_INIT(erg_energy);
        int64_t spans = 0;
        check(erg_analysis_label_energy(analysis, labels[i], &energy, &spans));
        printf("%-9s %.6e J, off by %+.2f%%, with an error bar of %.2f%%\n", labels[i],
               energy.joules, 100 * (energy.joules / true_joules[i] - 1),
               100 * energy.joules_error / true_joules[i]);
        is_right &= fabs(energy.joules - true_joules[i]) <= energy.joules_error;
        sum += energy.joules;
        regions -= spans;
    }
    printf("the labels' sum is off the total by %+.1e, and %lld regions are missing\n",
           sum / total - 1, (long long)regions);
    return is_right && fabs(sum / total - 1) < tolerated_error && regions == 0;
}

bool run_week(int64_t regions) {
    erg_analysis *analysis = NULL;
    simulation b = board_with_analysis(&analysis);
    const double start = b.now, seconds = (double)regions * region_seconds;
    size_t whole_run = 0;
    check(erg_analysis_add_span(analysis, NULL, start, start + seconds, &whole_run));

    double true_joules[LABELS] = {0};
    memory_trace trace = {0};
    for (int64_t done = 1; done <= regions; done++) {
        /* Edges vary around an even pace, so that the last is the end of the run. */
        double shift = done < regions ? simulation_uniform(&b, -0.4, 0.4) : 0;
        double end = start + ((double)done + shift) * region_seconds;
        int label = (int)(done % LABELS);
        true_joules[label] += label_watts[label] * (end - b.now);
        check(erg_analysis_add_span(analysis, labels[label], b.now, end, NULL));
        board_run_until(&b, end, label_watts[label]);
        if (done * TENTHS >= regions * (trace.count + 1))
            note_tenth(&trace, done);
    }
    board_run_until(&b, b.now + 1, IDLE_WATTS);

    double truth = true_joules[0] + true_joules[1] + true_joules[2];
    erg_energy total = ERG_INIT(erg_energy);
    check(erg_analysis_span_energy(analysis, whole_run, &total));
    bool is_flat = report_flat(&trace, heap_mebibytes);
    printf("total     %.6e J in %.2f days, off by %+.1e, with an error bar of %.1e; warnings %#x\n",
           total.joules, seconds / (24 * 3600), total.joules / truth - 1,
           total.joules_error / truth, total.warnings);
    bool is_right = fabs(total.joules / truth - 1) < tolerated_error && total.warnings == 0;
    is_right &= report_labels(analysis, true_joules, regions, total.joules);
    puts(is_right ? "the energy is right" : "the energy is wrong");
    erg_analysis_destroy(analysis);
    return is_flat && is_right;
}
