#include "tune/problem.h"

#include "common/arena.h"
#include "core/message.h"

static void load_parameters(const cli_tune_parameters *given, cli_tune_problem *loaded) {
    erg_tune_parameter *parameters = arena_keep(xalloc(given->count * sizeof *parameters));
    const char *const **words = arena_keep(xalloc(given->count * sizeof *words));
    loaded->has_strings = arena_keep(xalloc(given->count * sizeof *loaded->has_strings));
    for (size_t i = 0; i < given->count; i++) {
        const cli_tune_parameter *parameter = &given->items[i];
        parameters[i] = (erg_tune_parameter){parameter->name, parameter->values, parameter->count};
        words[i] = parameter->words;
        loaded->has_strings[i] = parameter->has_strings;
    }
    loaded->problem.parameters = parameters;
    loaded->problem.parameter_words = words;
    loaded->problem.parameter_count = given->count;
}

static char *load_arguments(const cli_tune_arguments *given, cli_tune_problem *loaded) {
    erg_tune_argument *arguments = arena_keep(xalloc(given->count * sizeof *arguments));
    erg_type *types = arena_keep(xalloc(given->count * sizeof *types));
    loaded->problem.arguments = arguments;
    loaded->problem.argument_types = types;
    loaded->problem.argument_count = given->count;
    char *failure = NULL;
    for (size_t i = 0; i < given->count && !failure; i++) {
        const cli_kernel_argument *parsed = &given->items[i].parsed;
        erg_tune_argument *argument = &arguments[i];
        *argument = (erg_tune_argument){.role = given->items[i].role,
                                        .bytes = parsed->count,
                                        .bytes_expression = given->items[i].bytes_expression};
        if (argument->role == ERG_TUNE_ROLE_LOCAL)
            continue;
        types[i] = parsed->type;
        argument->is_floating = parsed->number_kind == CLI_FLOATING;
        argument->element_bytes = parsed->element_bytes;
        argument->bytes *= parsed->element_bytes;
        char *contents = NULL;
        if (argument->role != ERG_TUNE_ROLE_OUTPUT)
            failure = cli_argument_contents(parsed, i, &contents);
        argument->data = arena_keep(contents);
    }
    return failure;
}

static char *load_constants(const cli_constants *given, cli_tune_problem *loaded) {
    erg_tune_constant *constants = arena_keep(xalloc(given->count * sizeof *constants));
    loaded->problem.constants = constants;
    loaded->problem.constant_count = given->count;
    char *failure = NULL;
    for (size_t i = 0; i < given->count && !failure; i++) {
        const cli_kernel_argument *value = &given->items[i].value;
        char *contents;
        failure = cli_argument_contents(value, CLI_FIRST_CONSTANT_PLACE + i, &contents);
        constants[i] = (erg_tune_constant){given->items[i].name, arena_keep(contents),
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
