/* Tests that measure with the sampler running. Each has a process, fake GPUs and a simulated
 * clock of its own. */
#ifndef TESTS_MEASURE_LIVE_H
#define TESTS_MEASURE_LIVE_H

#include "base/array.h"
#include "base/clock.h"
#include "fakes/board/board.h"
#include "support/test.h"

/* Of a fake GPU. Its kernels draw KERNEL_WATTS above that. */
enum { IDLE_WATTS = 120, KERNEL_WATTS = 300, BUSY_WATTS = IDLE_WATTS + KERNEL_WATTS };

/* What the headers promise. */
#define LONGEST_WAIT 2.0

/* A program's argument picks the tests whose names contain it. */
int run_apart(const struct CMUnitTest *tests, size_t count, char **arguments);
#define RUN_APART(tests, argv) run_apart(tests, ERGI_COUNT_OF(tests), argv)

/* For a test of threads that outrun each other, which on the simulated clock they cannot. */
#define real_time_test(function) cmocka_unit_test_prestate(function, &in_real_time)
extern char in_real_time;

/* Sets FAKE_GPUS, and returns the first of them, which lives as long as the test. */
__attribute__((format(printf, 1, 2))) erg_device *use_gpus(const char *format, ...);

/* A kernel that takes `seconds` on a fake GPU, and a queue for it. */
typedef struct {
    erg_kernel *kernel;
    erg_queue *queue;
} job;

extern const erg_range one_thread;

job job_create(erg_device *device, const char *name, double seconds);
void job_destroy(job done);
erg_span *job_launch(job queued);

void pause_for(double seconds);

/* Loads the first GPU for `seconds`, waits for that, and returns the joules above idle. */
double work(double seconds, double watts);

/* Gives the sampler time to learn the counter's clock and the idle power. */
void warm_up(erg_device *device);

erg_span *begin_region(erg_device *device, const char *label);

/* Releases the span. */
erg_energy resolve(erg_span *span);
erg_energy label_energy(erg_device *device, const char *label, int64_t expected_spans);

/* Of one device, or with NULL of every GPU. */
erg_monitor *start_monitor(erg_device *device);
erg_energy read_monitor(erg_monitor *monitor, size_t index);

/* Stops and destroys the monitor, and returns its total. */
erg_energy finish_monitor(erg_monitor *monitor);

/* A 95% interval may miss, but not by its own width again. It must also say something. */
#define assert_measures(energy, truth)                                                             \
    do {                                                                                           \
        assert_near((energy).joules, (truth), 2 * (energy).joules_error);                          \
        assert_near((energy).joules_error, 0, 0.5 * (truth));                                      \
    } while (0)

#define assert_measures_above_idle(energy, joules)                                                 \
    assert_measures(energy, (joules) + IDLE_WATTS * (energy).seconds)

#define assert_warns(energy, warning)                                                              \
    assert_that((energy).warnings &(warning), "the warnings, %#x, lack %s", (energy).warnings,     \
                #warning)

#define assert_returns_in_time(call)                                                               \
    do {                                                                                           \
        double called_at_ = erg_now();                                                             \
        call;                                                                                      \
        assert_near(erg_now() - called_at_, 0, LONGEST_WAIT);                                      \
    } while (0)

#endif
