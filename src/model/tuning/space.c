#include "model/tuning/space.h"

#include "base/error.h"
#include "model/tuning/evaluate.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_VALUES = 4096,
    MOST_CONSTRAINTS = 256,
    MOST_COMBINATIONS = 50000000,
    MOST_CONFIGURATIONS = 100000
};

/* Places in the list of a problem's expressions. One that was not given has a count of 0. */
enum { BLOCK, SIZE, TILE, GRID, REFERENCE, LOCALS, CONSTRAINTS = LOCALS + ERGI_MOST_LOCALS };

/* One combination of values, while the space is walked. */
typedef struct {
    size_t digits[ERGI_MOST_PARAMETERS];
    int64_t given[ERGI_MOST_PARAMETERS];
    ergi_value values[ERGI_MOST_PARAMETERS];
} combination;

static const char *const *words_of(const erg_tune_problem *problem, size_t parameter) {
    return problem->parameter_words ? problem->parameter_words[parameter] : NULL;
}

static ergi_value value_of(const erg_tune_problem *problem, size_t parameter, int64_t value) {
    const char *const *words = words_of(problem, parameter);
    return words ? ergi_value_of_word(words[value]) : ergi_whole(value);
}

void ergi_space_write_value(const erg_tune_problem *problem, size_t parameter, int64_t value,
                            ergi_text *text) {
    ergi_value written = value_of(problem, parameter, value);
    ergi_value_write(&written, text);
}

static erg_status check_words(const erg_tune_parameter *parameter, const char *const *words) {
    for (size_t i = 0; i < parameter->value_count; i++) {
        if ((uint64_t)parameter->values[i] >= parameter->value_count || !words[i])
            return ERGI_INVALID("the values of %s must be indices into its words", parameter->name);
        if (strlen(words[i]) >= ERG_NAME_SIZE || strpbrk(words[i], "\r\n"))
            return ERGI_INVALID("a word of %s is over one line of 255 bytes", parameter->name);
        for (size_t j = 0; j < i; j++)
            if (strcmp(words[i], words[j]) == 0)
                return ERGI_INVALID("the parameter %s has the value %s twice", parameter->name,
                                    words[i]);
    }
    return ERG_OK;
}

static erg_status check_parameter(const erg_tune_problem *problem, size_t index) {
    const erg_tune_parameter *parameters = problem->parameters, *parameter = &parameters[index];
    const char *name = parameter->name ? parameter->name : "";
    if (!*name || name[ergi_identifier_length(name)] || strlen(name) >= ERG_ID_SIZE)
        return ERGI_INVALID("\"%.80s\" cannot name a parameter: use a short name fit for a macro",
                            name);
    for (size_t i = 0; i < index; i++)
        if (strcmp(parameters[i].name, name) == 0)
            return ERGI_INVALID("the parameter %s is given twice", name);
    if (!parameter->values || parameter->value_count == 0 || parameter->value_count > MOST_VALUES)
        return ERGI_INVALID("the parameter %s needs 1 to %d values", name, MOST_VALUES);
    for (size_t i = 0; i < parameter->value_count; i++)
        for (size_t j = 0; j < i; j++)
            if (parameter->values[i] == parameter->values[j])
                return ERGI_INVALID("the parameter %s has the value %" PRId64 " twice", name,
                                    parameter->values[i]);
    return words_of(problem, index) ? check_words(parameter, words_of(problem, index)) : ERG_OK;
}

static erg_status check_problem(const erg_tune_problem *problem) {
    if (!problem->parameters || problem->parameter_count == 0 ||
        problem->parameter_count > ERGI_MOST_PARAMETERS)
        return ERGI_INVALID("a search needs 1 to %d parameters", ERGI_MOST_PARAMETERS);
    if (problem->constraint_count > MOST_CONSTRAINTS)
        return ERGI_INVALID("a search has at most %d constraints", MOST_CONSTRAINTS);
    if (problem->constraint_count)
        ERGI_REQUIRE(problem->constraints);
    if (problem->argument_count)
        ERGI_REQUIRE(problem->arguments);
    if (!problem->block || !problem->grid == !problem->problem_size)
        return ERGI_INVALID("a search needs a block, and either a problem size or a grid");
    if (problem->grid && problem->tile)
        return ERGI_INVALID("a tile goes with a problem size, not with a grid");
    double combinations = 1;
    for (size_t i = 0; i < problem->parameter_count; i++) {
        ERGI_TRY(check_parameter(problem, i));
        combinations *= (double)problem->parameters[i].value_count;
    }
    if (combinations > MOST_COMBINATIONS)
        return ERGI_INVALID("the values make more than %d combinations: give fewer",
                            MOST_COMBINATIONS);
    return ERG_OK;
}

static erg_status parse_all(const erg_tune_problem *problem, ergi_expression *expressions) {
    const char *texts[] = {[BLOCK] = problem->block,
                           [SIZE] = problem->problem_size,
                           [TILE] = problem->tile ? problem->tile : problem->block,
                           [GRID] = problem->grid,
                           [REFERENCE] = problem->reference};
    for (int i = BLOCK; i <= REFERENCE; i++)
        if (texts[i])
            ERGI_TRY(
                ergi_expression_parse(&expressions[i], texts[i], i == REFERENCE ? 1 : 3, problem));
    size_t locals = 0;
    for (size_t i = 0; i < problem->argument_count; i++) {
        const erg_tune_argument *argument = &problem->arguments[i];
        if (argument->role != ERG_TUNE_ROLE_LOCAL)
            continue;
        if (locals == ERGI_MOST_LOCALS)
            return ERGI_INVALID("at most %d arguments can be local memory", ERGI_MOST_LOCALS);
        if (argument->bytes_expression)
            ERGI_TRY(ergi_expression_parse(&expressions[LOCALS + locals],
                                           argument->bytes_expression, 1, problem));
        locals++;
    }
    for (size_t i = 0; i < problem->constraint_count; i++)
        ERGI_TRY(ergi_expression_parse(&expressions[CONSTRAINTS + i], problem->constraints[i], 1,
                                       problem));
    return ERG_OK;
}

static erg_status evaluate_sizes(const ergi_expression *expression, const ergi_value *values,
                                 int64_t least, int64_t most, int64_t sizes[3]) {
    ergi_value results[3] = {ergi_whole(1), ergi_whole(1), ergi_whole(1)};
    ERGI_TRY(ergi_evaluate(expression, values, results));
    for (int i = 0; i < 3; i++) {
        ergi_value size = results[i];
        if (ergi_value_combine(ERGI_TRUNCATE, &size, &results[i]) || size.real != results[i].real ||
            size.whole < least || size.whole > most) {
            char written[ERG_NAME_SIZE];
            ergi_text text = ergi_text_start(written, sizeof written);
            ergi_value_write(&results[i], &text);
            return ERGI_INVALID("\"%.200s\" must be a whole number from %lld to %lld, but is %s",
                                expression->text, (long long)least, (long long)most, written);
        }
        sizes[i] = size.whole;
    }
    return ERG_OK;
}

static erg_status evaluate_range(const ergi_expression *expressions, const ergi_value *values,
                                 erg_range *range) {
    int64_t sizes[GRID + 1][3];
    for (int i = BLOCK; i <= GRID; i++)
        ERGI_TRY(evaluate_sizes(&expressions[i], values, 1, i == SIZE ? INT64_MAX : UINT32_MAX,
                                sizes[i]));
    for (int i = 0; i < 3; i++) {
        int64_t blocks =
            expressions[GRID].count ? sizes[GRID][i] : (sizes[SIZE][i] - 1) / sizes[TILE][i] + 1;
        if (blocks > UINT32_MAX)
            return ERGI_INVALID("the problem size needs %" PRId64 " blocks in a row", blocks);
        range->grid[i] = (uint32_t)blocks;
        range->block[i] = (uint32_t)sizes[BLOCK][i];
    }
    return ERG_OK;
}

static erg_status evaluate_shape(const erg_tune_problem *problem,
                                 const ergi_expression *expressions, const ergi_value *values,
                                 ergi_launch_shape *shape) {
    ERGI_TRY(evaluate_range(expressions, values, &shape->range));
    ergi_value holds = ergi_whole(1);
    ERGI_TRY(ergi_evaluate(&expressions[REFERENCE], values, &holds));
    shape->may_be_reference = ergi_value_is_true(&holds);
    int64_t results[3];
    for (size_t i = 0, local = 0; i < problem->argument_count; i++) {
        const erg_tune_argument *argument = &problem->arguments[i];
        if (argument->role != ERG_TUNE_ROLE_LOCAL)
            continue;
        ERGI_TRY(evaluate_sizes(&expressions[LOCALS + local], values, 0, UINT32_MAX, results));
        shape->local_bytes[local++] =
            argument->bytes_expression ? (size_t)results[0] : argument->bytes;
    }
    return ERG_OK;
}

/* A model needs numbers in their order, and the user may list them in any. */
static uint16_t level_of(const erg_tune_problem *problem, size_t parameter, int64_t value) {
    uint16_t level = 0;
    for (size_t i = 0; i < problem->parameters[parameter].value_count; i++)
        level += problem->parameters[parameter].values[i] < value;
    return level;
}

static erg_status consider(ergi_space *space, const erg_tune_problem *problem,
                           const ergi_expression *expressions, const combination *c) {
    for (size_t i = 0; i < problem->constraint_count; i++) {
        ergi_value holds;
        ERGI_TRY(ergi_evaluate(&expressions[CONSTRAINTS + i], c->values, &holds));
        if (!ergi_value_is_true(&holds))
            return ERG_OK;
    }
    ergi_launch_shape shape = {0};
    ERGI_TRY(evaluate_shape(problem, expressions, c->values, &shape));
    for (size_t i = 0; i < space->parameter_count; i++)
        if (!ERGI_PUSH(&space->values, c->given[i]) ||
            !ERGI_PUSH(&space->levels, level_of(problem, i, c->given[i])))
            return ERGI_OUT_OF_MEMORY();
    return ERGI_PUSH(&space->shapes, shape) ? ERG_OK : ERGI_OUT_OF_MEMORY();
}

static erg_status blame(erg_status status, const erg_tune_problem *problem, const combination *c) {
    char settings[512];
    ergi_text text = ergi_text_start(settings, sizeof settings);
    for (size_t i = 0; i < problem->parameter_count; i++) {
        ergi_text_add(&text, " %s=", problem->parameters[i].name);
        ergi_value_write(&c->values[i], &text);
    }
    return ERGI_FAIL(status, "%s with%s", erg_last_error(), settings);
}

static erg_status enumerate(ergi_space *space, const erg_tune_problem *problem,
                            const ergi_expression *expressions) {
    combination c = {0};
    for (size_t place = 1; place > 0;) {
        for (size_t i = place - 1; i < problem->parameter_count; i++) {
            c.given[i] = problem->parameters[i].values[c.digits[i]];
            c.values[i] = value_of(problem, i, c.given[i]);
        }
        erg_status status = consider(space, problem, expressions, &c);
        if (status != ERG_OK)
            return blame(status, problem, &c);
        if (space->shapes.count > MOST_CONFIGURATIONS)
            return ERGI_INVALID(
                "more than %d configurations meet the constraints: give fewer values",
                MOST_CONFIGURATIONS);
        place = problem->parameter_count;
        while (place > 0 && ++c.digits[place - 1] == problem->parameters[place - 1].value_count)
            c.digits[--place] = 0;
    }
    for (size_t i = 0; i < space->shapes.count; i++)
        if (space->shapes.items[i].may_be_reference)
            return ERG_OK;
    if (space->shapes.count)
        return ERGI_INVALID("no configuration fits the reference \"%.200s\"", problem->reference);
    return ERGI_INVALID("no configuration meets the constraints");
}

erg_status ergi_space_build(ergi_space *space, const erg_tune_problem *problem) {
    *space = (ergi_space){.parameter_count = problem->parameter_count};
    ERGI_TRY(check_problem(problem));
    size_t count = CONSTRAINTS + problem->constraint_count;
    ergi_expression *expressions = calloc(count, sizeof *expressions);
    if (!expressions)
        return ERGI_OUT_OF_MEMORY();
    erg_status status = parse_all(problem, expressions);
    if (status == ERG_OK)
        status = enumerate(space, problem, expressions);
    for (size_t i = 0; i < count; i++)
        ergi_expression_free(&expressions[i]);
    free(expressions);
    return status;
}

void ergi_space_free(ergi_space *space) {
    free(space->values.items);
    free(space->levels.items);
    free(space->shapes.items);
}
