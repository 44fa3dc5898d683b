#include "base/error.h"
#include "base/fork.h"
#include "base/library.h"
#include "base/sized.h"
#include "base/thread.h"
#include "support/test.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void every_status_has_its_own_text(void **state) {
    for (erg_status a = ERG_OK; a <= ERG_ERROR_OVER_BUDGET; a++)
        for (erg_status b = a + 1; b <= ERG_ERROR_OVER_BUDGET + 1; b++)
            assert_string_not_equal(erg_status_string(a), erg_status_string(b));
}

static void a_long_message_survives_added_context(void **state) {
    ergi_set_error("%5000s", "the end of the log");
    ergi_set_error("compiling: %s", erg_last_error());
    assert_int_equal(strlen(erg_last_error()), 5000 + strlen("compiling: "));
    assert_contains(erg_last_error(), "the end of the log");
    ergi_set_error("short");
    assert_string_equal(erg_last_error(), "short");
}

static void *fail_and_read_signal_mask(void *mask) {
    ergi_set_error("theirs");
    pthread_sigmask(SIG_SETMASK, NULL, mask);
    return NULL;
}

static void threads_keep_their_own_message_and_block_signals(void **state) {
    ergi_set_error("ours");
    pthread_t thread;
    sigset_t mask;
    assert_ok(ergi_thread_start(&thread, "test", fail_and_read_signal_mask, &mask));
    pthread_join(thread, NULL);
    assert_string_equal(erg_last_error(), "ours");
    assert_true(sigismember(&mask, SIGINT));
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    assert_false(sigismember(&mask, SIGINT));
}

static void an_older_callers_struct_is_not_overrun(void **state) {
    typedef struct {
        size_t size;
        double old_member;
        double new_member;
    } grown;
    grown ours = {sizeof ours, 1, 2};
    grown theirs = {offsetof(grown, new_member), 7, 8};
    assert_ok(ERGI_SIZED_WRITE(&theirs, &ours));
    assert_true(theirs.size == offsetof(grown, new_member));
    assert_true(theirs.old_member == 1 && theirs.new_member == 8);
    assert_ok(ERGI_SIZED_READ(&ours, &theirs));
    assert_true(ours.old_member == 1 && ours.new_member == 0);
    theirs.size = 0;
    assert_fails(ERGI_SIZED_READ(&ours, &theirs), ERG_ERROR_INVALID_ARGUMENT, "ERG_INIT");
}

static void only_a_required_symbol_fails_a_library(void **state) {
    double (*table[2])(double) = {0};
    const char *const names[] = {"libnot-installed.so.1", "libm.so.6", NULL};
    ergi_symbol symbols[] = {{"sqrt", 0, ERGI_SYMBOL_REQUIRED},
                             {"no_such_call", sizeof table[0], ERGI_SYMBOL_OPTIONAL}};
    assert_ok(ergi_library_load(names, symbols, 2, table));
    assert_that(table[0] && table[0](9) == 3 && !table[1], "the table is wrong");
    symbols[1].need = ERGI_SYMBOL_REQUIRED;
    assert_fails(ergi_library_load(names, symbols, 2, table), ERG_ERROR_NO_LIBRARY, "no_such_call");
}

static void a_child_refuses_its_parents_handles(void **state) {
    unsigned generation = ergi_generation();
    pid_t child = fork();
    if (child == 0)
        _exit((int)ergi_check_generation(generation));
    int status;
    waitpid(child, &status, 0);
    assert_int_equal(WEXITSTATUS(status), ERG_ERROR_FORKED);
    assert_ok(ergi_check_generation(generation));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_status_has_its_own_text),
        cmocka_unit_test(a_long_message_survives_added_context),
        cmocka_unit_test(threads_keep_their_own_message_and_block_signals),
        cmocka_unit_test(an_older_callers_struct_is_not_overrun),
        cmocka_unit_test(only_a_required_symbol_fails_a_library),
        cmocka_unit_test(a_child_refuses_its_parents_handles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
