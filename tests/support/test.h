/* cmocka, with the assertions that every test here needs. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <gpuerg/gpuerg.h>

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { EXIT_SKIPPED = 77 };

/* cmocka's failures do not return, but it does not say so to static analysis. */
#define assert_that(condition, ...)                                                                \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg(__VA_ARGS__);                                                                 \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_status(call, expected)                                                              \
    do {                                                                                           \
        erg_status status_ = (call);                                                               \
        assert_that(status_ == (expected), "%s gave \"%s\": %s", #call,                            \
                    erg_status_string(status_), erg_last_error());                                 \
    } while (0)

#define assert_ok(call) assert_status(call, ERG_OK)

#define assert_contains(text, part)                                                                \
    assert_that(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)

/* The call fails with that status, and its message names the cause. */
#define assert_fails(call, expected, cause)                                                        \
    do {                                                                                           \
        assert_status(call, expected);                                                             \
        assert_contains(erg_last_error(), cause);                                                  \
    } while (0)

#define assert_near(value, expected, tolerance)                                                    \
    do {                                                                                           \
        double value_ = (value);                                                                   \
        assert_that(fabs(value_ - (expected)) <= (tolerance), "%s is %.9g, not %.9g +- %.3g",      \
                    #value, value_, (double)(expected), (double)(tolerance));                      \
    } while (0)

#endif
