#include "runtime/conformance.h"

#include <pthread.h>
#include <unistd.h>

enum { LONG_SPIN = 300000 };

/* The clock of a processor, or of a fake, is compared through threads that a busy host delays. */
static double tolerance(void) {
    return target.runs_kernels && target.kind == ERG_DEVICE_GPU ? 200e-6 : 0.05;
}

static void polling_makes_progress(void **state) {
    erg_kernel *kernel = spin_kernel(LONG_SPIN);
    erg_event *event;
    assert_ok(erg_launch(target.queue, kernel, &one_item));
    assert_ok(erg_event_record(target.queue, &event));
    for (double end = erg_now() + 60;
         erg_event_query(event) == ERG_ERROR_NOT_READY && erg_now() < end;)
        usleep(100);
    assert_ok(erg_event_query(event));
    erg_event_destroy(event);
    erg_kernel_destroy(kernel);
}

static void events_follow_the_order_of_work(void **state) {
    erg_kernel *kernel = spin_kernel(LONG_SPIN);
    erg_event *events[4];
    assert_ok(erg_event_record(target.queue, &events[0]));
    assert_ok(ergi_launch_timed(target.queue, kernel, &one_item, &events[1], &events[2]));
    assert_ok(erg_event_record(target.queue, &events[3]));
    double gaps[3], backwards;
    for (int i = 0; i < 3; i++)
        assert_ok(erg_event_elapsed(events[i], events[i + 1], &gaps[i]));
    assert_ok(erg_event_elapsed(events[2], events[1], &backwards));
    print_message("event to start %.1f us, kernel %.1f us, end to event %.1f us\n", gaps[0] * 1e6,
                  gaps[1] * 1e6, gaps[2] * 1e6);
    assert_true(gaps[0] >= 0 && gaps[1] > 0 && gaps[2] >= 0);
    assert_near(backwards, -gaps[1], 1e-6);
    for (int i = 0; i < 4; i++)
        erg_event_destroy(events[i]);
    erg_kernel_destroy(kernel);
}

static void event_times_are_on_the_hosts_clock(void **state) {
    double earliest = INFINITY, latest = INFINITY;
    for (int i = 0; i < 20; i++) {
        erg_event *event;
        double before = erg_now(), time;
        assert_ok(erg_event_record(target.queue, &event));
        assert_ok(erg_event_wait(event));
        double after = erg_now();
        usleep(i == 10 ? 450000 : 1000); /* once, long enough to be placed between two anchors */
        assert_ok(erg_event_time(event, &time));
        earliest = fmin(earliest, time - before);
        latest = fmin(latest, after - time);
        erg_event_destroy(event);
    }
    print_message("events lay at least %.1f us after the call, %.1f us before the wait's end\n",
                  earliest * 1e6, latest * 1e6);
    assert_true(earliest > -tolerance() && latest > -tolerance());
}

static void batches_follow_each_other(void **state) {
    erg_kernel *kernel = spin_kernel(1);
    ergi_batch *batch;
    assert_fails(ergi_batch_create(target.queue, kernel, &one_item, 0, &batch),
                 ERG_ERROR_INVALID_ARGUMENT, "at least one");
    assert_ok(ergi_batch_create(target.queue, kernel, &one_item, 100, &batch));
    erg_kernel_destroy(kernel);
    erg_event *ends[3];
    for (int i = 0; i < 3; i++)
        assert_ok(ergi_batch_submit(batch, &ends[i]));
    ergi_batch_destroy(batch);
    double seconds;
    assert_ok(erg_event_elapsed(ends[1], ends[2], &seconds));
    print_message("%.2f us a launch in a batch\n", seconds / 100 * 1e6);
    assert_true(seconds > 0);
    for (int i = 0; i < 3; i++)
        erg_event_destroy(ends[i]);
}

static void *use_events(void *failure) {
    erg_status *status = failure;
    for (int i = 0; i < 50 && *status == ERG_OK; i++) {
        erg_event *event;
        double time;
        *status = erg_event_record(target.queue, &event);
        if (*status == ERG_OK && i % 2) /* the others go back to the pool unfinished */
            *status = erg_event_time(event, &time);
        erg_event_destroy(event);
    }
    return NULL;
}

static void threads_share_a_queue(void **state) {
    pthread_t threads[4];
    erg_status statuses[4] = {ERG_OK};
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, use_events, &statuses[i]), 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 4; i++)
        assert_ok(statuses[i]);
}

int run_event_cases(void) {
    const struct CMUnitTest cases[] = {
        cmocka_unit_test(polling_makes_progress),
        cmocka_unit_test(events_follow_the_order_of_work),
        cmocka_unit_test(event_times_are_on_the_hosts_clock),
        cmocka_unit_test(batches_follow_each_other),
        cmocka_unit_test(threads_share_a_queue),
    };
    return RUN_CASES("events", cases);
}
