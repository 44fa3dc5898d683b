#include "model/tuning/evaluate.h"
#include "model/tuning/space.h"
#include "support/test.h"

#include <gpuerg_private.h>

static const int64_t xs[] = {16, 32, 64}, ys[] = {1, 3};
static const erg_tune_parameter parameters[] = {{"X", xs, 3}, {"XY", ys, 2}};

/* With X = 16 and XY = 3. */
static erg_status calculate_as(bool is_python, const char *text, int64_t *result) {
    const erg_tune_problem problem = {
        .parameters = parameters, .parameter_count = 2, .has_python_expressions = is_python};
    ergi_expression expression;
    ergi_value value = {0};
    erg_status status = ergi_expression_parse(&expression, text, 1, &problem);
    if (status == ERG_OK)
        status = ergi_evaluate(&expression, (ergi_value[]){ergi_whole(16), ergi_whole(3)}, &value);
    ergi_expression_free(&expression);
    *result = value.whole;
    return status;
}

static erg_status calculate(const char *text, int64_t *result) {
    return calculate_as(false, text, result);
}

static void expressions_have_the_values_that_python_gives(void **state) {
    const struct {
        const char *text;
        int64_t in_c, in_python;
    } cases[] = {{"X > 20 or X > 1 and XY < 3", 0, 0},
                 {"0 or X and XY", 3, 3},
                 {"not X == 4", 1, 1},
                 {"not not X and not 0", 1, 1},
                 {"(XY - 6) // 4", -1, -1},
                 {"2 ** XY ** 2", 512, 512},
                 {"-2 ** 2", -4, -4},
                 {"2 ** X ** 2 > 512", 1, 1},
                 {"2 ** -1 == 0.5", 1, 1},
                 {"2 < XY <= 2", 0, 0},
                 {"1 < XY < X <= 16", 1, 1},
                 {"XY in [1, 3]", 1, 1},
                 {"XY not in (1, 3)", 0, 0},
                 {"X in range(0, 17, 8)", 1, 1},
                 {"1 if X < 3 else 2 if False else 5", 5, 5},
                 {"max(1, X, XY) + min([4, 2]) + abs(-1)", 19, 19},
                 {"int(-7.5 // 2) + math.ceil(X * 0.1)", -2, -2},
                 {"'a' != \"b\"", 1, 1},
                 {"int(X / XY * 3)", 15, 16},
                 {"-X % XY", -1, 2},
                 {"X & 1 == 0", 0, 1},
                 {"1 < XY == 1", 1, 0}};
    for (size_t i = 0; i < ERGI_COUNT_OF(cases); i++) {
        int64_t in_c, in_python;
        assert_ok(calculate_as(false, cases[i].text, &in_c));
        assert_ok(calculate_as(true, cases[i].text, &in_python));
        assert_that(in_c == cases[i].in_c && in_python == cases[i].in_python,
                    "%s gave %lld and %lld", cases[i].text, (long long)in_c, (long long)in_python);
    }
}

static void join(const char *value, bool is_number, void *text) {
    ergi_text_add(text, is_number ? "%s " : "'%s' ", value);
}

static void a_list_gives_its_values_in_order(void **state) {
    const char *const cases[][2] = {{"[1, 2,] + list(range(32, 96+1, 32))", "1 2 32 64 96 "},
                                    {"[2**i for i in range(5) if i % 2]", "2 8 "},
                                    {"[x / 2 for x in (1, 2)]", "0.5 1.0 "},
                                    {"range(3, 0, -2)", "3 1 "},
                                    {"['float', \"1\", True]", "'float' '1' 1 "},
                                    {"[4, 5][1]", "5 "}};
    for (size_t i = 0; i < ERGI_COUNT_OF(cases); i++) {
        char joined[64];
        ergi_text text = ergi_text_start(joined, sizeof joined);
        assert_ok(erg_tune_evaluate(cases[i][0], join, &text));
        assert_string_equal(joined, cases[i][1]);
    }
}

static void expressions_have_the_values_that_c_gives(void **state) {
    const struct {
        const char *text;
        int64_t value;
    } cases[] = {{"X + XY * 2", 22},
                 {"(X + XY) * 2", 38},
                 {"X - XY - 1", 12},
                 {"-X / XY", -5},
                 {"X % XY", 1},
                 {"1 << XY + 1", 16},
                 {"X >> 2 >= 4", 1},
                 {"!X || XY != 3", 0},
                 {"1 || 0 && 0", 1},
                 {"X < 16 == XY > 3", 1},
                 {"0 ? 1 : 0 ? 2 : 3", 3},
                 {"min(X, XY) + max(X, XY)", 19},
                 {"ceil_div(X, XY)", 6},
                 {"ceil_div(-X, XY)", -5},
                 {"0 && 1 / 0", 0},
                 {"X ? 7 : 1 / 0", 7},
                 {"X && XY", 1}};
    for (size_t i = 0; i < ERGI_COUNT_OF(cases); i++) {
        int64_t value = -99;
        assert_ok(calculate(cases[i].text, &value));
        assert_that(value == cases[i].value, "%s gave %lld", cases[i].text, (long long)value);
    }
}

static void a_bad_expression_names_its_fault(void **state) {
    const char *const cases[][2] = {
        {"", "at the end"},
        {"X +", "expected a number"},
        {"Z > 1", "no parameter has the name at \"Z"},
        {"X = 1", "expected an operator"},
        {"3 ** 50 % 7", "overflows"},
        {"X in [Z]", "no parameter has the name at \"Z"},
        {"'a' + 1", "with a word"},
        {"[X]", "a list where"},
        {"(X", "expected ')'"},
        {"X, XY", "too many commas"},
        {"max([max(range(4000)) for i in range(4000)])", "million steps"},
        {"ceil_div(X)", "second argument"},
        {"010", "starts with 0"},
        {"99999999999999999999", "too large"},
        {"X / (XY - 3)", "by zero"},
        {"X << 62", "overflows"},
        {"X << -1", "shifts"},
        {"(-9223372036854775807 - 1) % -1", "overflows"}};
    for (size_t i = 0; i < ERGI_COUNT_OF(cases); i++)
        assert_fails(calculate(cases[i][0], &(int64_t){0}), ERG_ERROR_INVALID_ARGUMENT,
                     cases[i][1]);
}

static void no_text_exhausts_the_stack(void **state) {
    static char text[200001];
    const char *const pieces[] = {"((", "--", "1+", "1?", "[["};
    for (size_t i = 0; i < ERGI_COUNT_OF(pieces); i++) {
        for (size_t at = 0; at + 1 < sizeof text; at++)
            text[at] = pieces[i][at % 2];
        assert_fails(calculate(text, &(int64_t){0}), ERG_ERROR_INVALID_ARGUMENT, "the expression");
    }
}

static void random_text_gives_a_value_or_a_message(void **state) {
    const char *const words[] = {"X", "XY",   "0", "9223372036854775807",
                                 "(", ")",    "-", "!",
                                 "*", "/",    "%", "<<",
                                 "<", "&&",   "?", ":",
                                 ",", "min(", " ", "\xff"};
    uint64_t seed = 1;
    int values = 0;
    for (int trial = 0; trial < 100000; trial++) {
        char text[256] = "", *end = text;
        for (int i = 0; i <= trial % 9; i++) {
            seed = seed * 6364136223846793005U + 1;
            end = stpcpy(end, words[(seed >> 33) % ERGI_COUNT_OF(words)]);
        }
        erg_status status = calculate(text, &(int64_t){0});
        values += status == ERG_OK;
        assert_true(status == ERG_OK || strstr(erg_last_error(), text));
    }
    assert_true(values > 1000);
}

static erg_tune_problem plain_problem(void) {
    return (erg_tune_problem){.parameters = parameters,
                              .parameter_count = 2,
                              .block = "X",
                              .problem_size = "1000, 7",
                              .tile = "X * XY"};
}

static void the_grid_covers_the_problem_in_each_configuration(void **state) {
    erg_tune_problem problem = plain_problem();
    problem.constraints = (const char *[]){"X * XY <= 64"};
    problem.constraint_count = 1;
    problem.arguments =
        &(erg_tune_argument){.role = ERG_TUNE_ROLE_LOCAL, .bytes_expression = "4 * X"};
    problem.argument_count = 1;
    problem.reference = "X == 32";
    ergi_space space;
    assert_ok(ergi_space_build(&space, &problem));
    const int64_t values[] = {16, 1, 16, 3, 32, 1, 64, 1};
    assert_int_equal(space.shapes.count, 4);
    assert_memory_equal(space.values.items, values, sizeof values);
    const erg_range second = {{21, 7, 1}, {16, 1, 1}};
    assert_memory_equal(&space.shapes.items[1].range, &second, sizeof second);
    assert_int_equal(space.shapes.items[3].local_bytes[0], 256);
    assert_true(space.shapes.items[2].may_be_reference && !space.shapes.items[0].may_be_reference);
    ergi_space_free(&space);
}

#define assert_refused(change, cause)                                                              \
    do {                                                                                           \
        erg_tune_problem problem = plain_problem();                                                \
        (change);                                                                                  \
        ergi_space space;                                                                          \
        assert_fails(ergi_space_build(&space, &problem), ERG_ERROR_INVALID_ARGUMENT, cause);       \
        ergi_space_free(&space);                                                                   \
    } while (0)

static void a_bad_space_names_its_fault(void **state) {
    static const char *const never[] = {"X < 0"};
    static const int64_t repeated[] = {2, 2};
    static const erg_tune_parameter twice[] = {{"X", xs, 3}, {"X", ys, 2}},
                                    misnamed[] = {{"X", xs, 3}, {"2D", ys, 2}},
                                    repeating[] = {{"X", xs, 3}, {"XY", repeated, 2}};
    assert_refused(problem.block = "X / 32", "from 1 to 4294967295, but is 0 with X=16 XY=1");
    assert_refused(problem.grid = "1", "either a problem size or a grid");
    assert_refused(problem.reference = "X == 5", "fits the reference");
    assert_refused((problem.constraints = never, problem.constraint_count = 1),
                   "meets the constraints");
    assert_refused(problem.parameters = twice, "given twice");
    assert_refused(problem.parameters = misnamed, "cannot name");
    assert_refused(problem.parameters = repeating, "value 2 twice");
}

static void a_space_past_a_limit_is_refused(void **state) {
    static int64_t counting[4097];
    for (int i = 0; i < 4097; i++)
        counting[i] = i + 1;
    static const erg_tune_parameter long_list[] = {{"X", counting, 4097}, {"XY", ys, 2}},
                                    many[] = {{"X", counting, 400}, {"XY", counting, 251}},
                                    countless[] = {{"X", counting, 4096},
                                                   {"XY", counting, 4096},
                                                   {"Z", counting, 3}};
    erg_tune_argument locals[9];
    for (int i = 0; i < 9; i++)
        locals[i] = (erg_tune_argument){.role = ERG_TUNE_ROLE_LOCAL, .bytes = 4};
    assert_refused(problem.parameter_count = 65, "1 to 64 parameters");
    assert_refused(problem.parameters = long_list, "1 to 4096 values");
    assert_refused(problem.constraint_count = 257, "at most 256 constraints");
    assert_refused(problem.parameters = many, "more than 100000 configurations");
    assert_refused((problem.parameters = countless, problem.parameter_count = 3),
                   "more than 50000000 combinations");
    assert_refused((problem.arguments = locals, problem.argument_count = 9), "at most 8 arguments");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expressions_have_the_values_that_c_gives),
        cmocka_unit_test(expressions_have_the_values_that_python_gives),
        cmocka_unit_test(a_list_gives_its_values_in_order),
        cmocka_unit_test(a_bad_expression_names_its_fault),
        cmocka_unit_test(no_text_exhausts_the_stack),
        cmocka_unit_test(random_text_gives_a_value_or_a_message),
        cmocka_unit_test(the_grid_covers_the_problem_in_each_configuration),
        cmocka_unit_test(a_bad_space_names_its_fault),
        cmocka_unit_test(a_space_past_a_limit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
