/* The minute for which the estimator waits on a shared board. */
#include "model/ledger.h"
#include "support/test.h"

static int fits, most_fits;

erg_status real_fit(ergi_holders *holders, double idle_watts,
                    double most_watts) __asm__("__real_ergi_holders_fit");
erg_status counted_fit(ergi_holders *holders, double idle_watts,
                       double most_watts) __asm__("__wrap_ergi_holders_fit");

erg_status counted_fit(ergi_holders *holders, double idle_watts, double most_watts) {
    most_fits = ++fits > most_fits ? fits : most_fits;
    return real_fit(holders, idle_watts, most_watts);
}

static void add(ergi_ledger *ledger, erg_reading_kind kind, double time, double value) {
    fits = 0;
    assert_int_equal(ergi_ledger_add_reading(ledger, &(erg_reading){kind, time, time, value}),
                     ERG_OK);
}

/* The sampler reads nothing while it adds a reading. */
static void no_reading_takes_a_fit_for_each_block(void **state) {
    (void)state;
    const double idle_watts = 120, watts[] = {400, 100};
    ergi_ledger ledger;
    ergi_span *span = NULL;
    erg_sensor_model model = {.size = sizeof model,
                              .has_history = true,
                              .power_period_seconds = 0.02,
                              .power_limit_watts = 700};
    assert_int_equal(ergi_ledger_init(&ledger, &model), ERG_OK);
    assert_int_equal(ergi_ledger_add_span(&ledger, NULL, 3, 63, &span), ERG_OK);
    for (int step = 1; step <= 3500; step++) {
        double time = step * 0.02, use = step > 150;
        int holder = (step - 1) / 50 % 2;
        add(&ledger, ERG_READING_POWER, time,
            idle_watts + use * watts[holder] + 0.5 * sin(step * step));
        for (int program = 0; program < 2 && step % 50 == 1; program++)
            add(&ledger, ERG_READING_CONTEXT, time, program);
        if (step % 10 == 0) {
            add(&ledger, ERG_READING_HOLDER, time, holder);
            add(&ledger, ERG_READING_HOLDER_USE, time, use);
        }
    }
    assert_true(ledger.estimator.folded_until > 60);
    assert_in_range(most_fits, 1, 3);
    erg_energy own;
    assert_int_equal(ergi_ledger_own_energy(&ledger, span, &own), ERG_OK);
    double truth = 60 * (idle_watts + watts[0]) / 2;
    assert_that(fabs(own.joules / truth - 1) < 0.02, "%g J, not %g", own.joules, truth);
    ergi_ledger_release_span(span);
    ergi_ledger_free(&ledger);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_reading_takes_a_fit_for_each_block)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
