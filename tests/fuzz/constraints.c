/* A tuning's expressions, a line each: a constraint, the block, the problem size (or else the
 * grid), the tile, the reference, and the bytes of local memory. An empty line gives none. */
#include "fuzz/fuzz.h"

#include "common/text.h"
#include "model/tuning/evaluate.h"
#include "model/tuning/space.h"

#include <gpuerg_private.h>

#include <stdlib.h>
#include <string.h>

static const int64_t small[] = {1, 32}, extreme[] = {0, -1, INT64_MAX, INT64_MIN};
static const erg_tune_parameter parameters[] = {
    {.name = "A", .values = small, .value_count = ERGI_COUNT_OF(small)},
    {.name = "B", .values = extreme, .value_count = ERGI_COUNT_OF(extreme)}};

static bool evaluate(const char *text, const int64_t *values, int64_t *result) {
    ergi_expression expression;
    const erg_tune_problem problem = {.parameters = parameters,
                                      .parameter_count = ERGI_COUNT_OF(parameters)};
    ergi_value value;
    bool has_value =
        ergi_expression_parse(&expression, text, 1, &problem) == ERG_OK &&
        ergi_evaluate(&expression, (ergi_value[]){ergi_whole(values[0]), ergi_whole(values[1])},
                      &value) == ERG_OK;
    *result = has_value && ergi_value_is_true(&value);
    ergi_expression_free(&expression);
    return has_value;
}

static void check_negation(const char *text) {
    char *negated = text_format("!(%s)", text);
    for (size_t i = 0; i < ERGI_COUNT_OF(extreme); i++) {
        int64_t values[] = {small[i % 2], extreme[i]}, value, opposite;
        if (evaluate(text, values, &value) && evaluate(negated, values, &opposite))
            EXPECT(opposite == !value);
    }
    free(negated);
}

static const char *next_or_null(char **data) {
    const char *line = fuzz_next_line(data);
    return *line ? line : NULL;
}

static void check_space(const ergi_space *space, const char *constraint) {
    EXPECT(space->shapes.count > 0);
    for (size_t i = 0; i < space->shapes.count; i++) {
        int64_t holds;
        EXPECT(evaluate(constraint, ergi_space_values(space, i), &holds) && holds);
    }
}

static void check_value(const char *value, bool is_number, void *user) {
    EXPECT(!is_number || ergi_value_read_number(value).length == (int)strlen(value));
}

void fuzz_constraints(char *data, size_t size) {
    const char *constraint = fuzz_next_line(&data);
    check_negation(constraint);
    erg_tune_evaluate(constraint, check_value, NULL);

    erg_tune_argument local = {.role = ERG_TUNE_ROLE_LOCAL, .bytes = 4};
    erg_tune_problem problem = {.parameters = parameters,
                                .parameter_count = ERGI_COUNT_OF(parameters),
                                .constraints = &constraint,
                                .constraint_count = 1,
                                .arguments = &local,
                                .argument_count = 1};
    problem.block = next_or_null(&data);
    problem.problem_size = next_or_null(&data);
    problem.grid = problem.problem_size ? NULL : next_or_null(&data);
    problem.tile = next_or_null(&data);
    problem.reference = next_or_null(&data);
    local.bytes_expression = next_or_null(&data);
    ergi_space space;
    if (ergi_space_build(&space, &problem) == ERG_OK)
        check_space(&space, constraint);
    ergi_space_free(&space);
}
