#include "tune/problem.h"

#include "core/message.h"

#include <stdlib.h>

static void load_parameters(const cli_tune_parameters *given, cli_tune_problem *loaded) {
    loaded->parameters = xalloc(given->count * sizeof *loaded->parameters);
    loaded->words = xalloc(given->count * sizeof *loaded->words);
    loaded->has_strings = xalloc(given->count * sizeof *loaded->has_strings);
    for (size_t i = 0; i < given->count; i++) {
        const cli_tune_parameter *parameter = &given->items[i];
        loaded->parameters[i] =
            (erg_tune_parameter){parameter->name, parameter->values, parameter->count};
        loaded->words[i] = (const char *const *)parameter->words;
        loaded->has_strings[i] = parameter->has_strings;
    }
    loaded->problem.parameters = loaded->parameters;
    loaded->problem.parameter_words = loaded->words;
    loaded->problem.parameter_count = given->count;
}

static char *load_arguments(const cli_tune_arguments *given, cli_tune_problem *loaded) {
    loaded->problem.arguments = loaded->arguments =
        xalloc((given->count + 1) * sizeof *loaded->arguments);
    loaded->problem.argument_types = loaded->types =
        xalloc((given->count + 1) * sizeof *loaded->types);
    loaded->problem.argument_count = given->count;
    char *failure = NULL;
    for (size_t i = 0; i < given->count && !failure; i++) {
        const cli_kernel_argument *parsed = &given->items[i].parsed;
        erg_tune_argument *argument = &loaded->arguments[i];
        *argument = (erg_tune_argument){.role = given->items[i].role,
                                        .bytes = parsed->count,
                                        .bytes_expression = given->items[i].bytes_expression};
        if (argument->role == ERG_TUNE_ROLE_LOCAL)
            continue;
        loaded->types[i] = parsed->type;
        argument->is_floating = parsed->number_kind == CLI_FLOATING;
        argument->element_bytes = parsed->element_bytes;
        argument->bytes *= parsed->element_bytes;
        char *contents = NULL;
        if (argument->role != ERG_TUNE_ROLE_OUTPUT)
            failure = cli_argument_contents(parsed, i, &contents);
        argument->data = contents;
    }
    return failure;
}

static char *load_constants(const cli_constants *given, cli_tune_problem *loaded) {
    loaded->problem.constants = loaded->constants =
        xalloc((given->count + 1) * sizeof *loaded->constants);
    loaded->problem.constant_count = given->count;
    char *failure = NULL;
    for (size_t i = 0; i < given->count && !failure; i++) {
        const cli_kernel_argument *value = &given->items[i].value;
        char *contents;
        failure = cli_argument_contents(value, CLI_FIRST_CONSTANT_PLACE + i, &contents);
        loaded->constants[i] = (erg_tune_constant){given->items[i].name, contents,
                                                   value->count * value->element_bytes};
    }
    return failure;
}

void cli_tune_problem_load_space(const cli_tune_request *request, cli_tune_problem *loaded) {
    *loaded = (cli_tune_problem){.problem = request->problem};
    loaded->problem.constraints = request->constraints.items;
    loaded->problem.constraint_count = request->constraints.count;
    load_parameters(&request->parameters, loaded);
}

int cli_tune_problem_load(const cli_tune_request *request, cli_tune_problem *loaded) {
    cli_tune_problem_load_space(request, loaded);
    loaded->problem.source = &loaded->source;
    loaded->problem.kernel = request->program.kernel;
    int status = cli_source_read_as(request->program.file, request->language,
                                    &request->program.compiler, &loaded->source);
    if (status == CLI_EXIT_OK)
        status = cli_check(load_arguments(&request->arguments, loaded));
    return status ? status : cli_check(load_constants(&request->program.constants, loaded));
}

void cli_tune_problem_free(cli_tune_problem *loaded) {
    for (size_t i = 0; i < loaded->problem.argument_count; i++)
        free((void *)loaded->arguments[i].data);
    for (size_t i = 0; i < loaded->problem.constant_count; i++)
        free((void *)loaded->constants[i].data);
    free(loaded->parameters);
    free((void *)loaded->words);
    free(loaded->has_strings);
    free(loaded->arguments);
    free(loaded->types);
    free(loaded->constants);
    cli_source_free(&loaded->source);
}
