/* The CPU clock is real, and the times of the watches are made up. */
#include "measure/wakefulness.h"
#include "support/test.h"

#include <time.h>
#include <unistd.h>

static double start, end;

static void spin(void) {
    for (clock_t until = clock() + CLOCKS_PER_SEC / 500; clock() < until;)
        continue;
}

static bool watch(ergi_wakefulness *state, double now, bool is_urgent) {
    return ergi_wakefulness_watch(state, getpid(), now, is_urgent, &start, &end);
}

static void each_moment_awake_is_told_once(void **unused) {
    ergi_wakefulness state = {0};
    spin();
    assert_false(watch(&state, 1, true));
    spin();
    assert_false(watch(&state, 1.001, false));
    spin();
    assert_true(watch(&state, 1.002, true));
    assert_true(start == 1 && end == 1.002);
    spin();
    assert_false(watch(&state, 1.003, false));
    assert_true(watch(&state, 1000, false));
    assert_true(start == 1.002 && end == 1.003);
    assert_false(watch(&state, 2000, true));
}

static void a_process_that_is_gone_is_never_awake(void **unused) {
    const pid_t beyond_every_id = (1 << 22) + 1;
    ergi_wakefulness state = {0};
    for (int i = 0; i < 3; i++) {
        spin();
        assert_false(
            ergi_wakefulness_watch(&state, beyond_every_id, 1 + i * 1e-3, true, &start, &end));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_moment_awake_is_told_once),
        cmocka_unit_test(a_process_that_is_gone_is_never_awake),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
