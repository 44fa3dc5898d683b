#include "tune/request.h"

#include "commands.h"
#include "common/arena.h"
#include "common/file.h"
#include "common/limits.h"
#include "common/text.h"
#include "core/destination.h"
#include "core/output.h"
#include "run/trial.h"
#include "store/t1.h"

#include <gpuerg_private.h>

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char blanks[] = " \t\r\n";

/* A line is an option and, after a blank, its value, which needs no quotes. */
static void add_line(text_list *words, const char *line) {
    line += strspn(line, blanks);
    if (!*line || *line == '#')
        return;
    size_t length = strcspn(line, blanks);
    text_list_add(words, intern_own(text_format("%.*s", (int)length, line)));
    line += length + strspn(line + length, blanks);
    for (length = strlen(line); length > 0 && strchr(blanks, line[length - 1]);)
        length--;
    if (length)
        text_list_add(words, intern_own(text_format("%.*s", (int)length, line)));
}

static int add_file(text_list *words, const char *path) {
    size_t bytes;
    char *text;
    if (cli_check(file_read_text(path, LIMIT_OPTION_FILE_MEBIBYTES, &text, &bytes)))
        return CLI_EXIT_FAILURE;
    bool is_text = strlen(text) == bytes;
    for (char *rest = text; rest && is_text;)
        add_line(words, strsep(&rest, "\n"));
    free(text);
    return is_text ? CLI_EXIT_OK : cli_fail("%s is not text; save it as UTF-8", path);
}

/* To the library, 0 means its default. */
static const char *parse_tolerance(const char *text, void *target) {
    const char *expected = cli_parse_number(text, target);
    *(double *)target = fmax(*(double *)target, DBL_MIN);
    return expected;
}

static void parse_words(cli_tune_request *request, text_list words) {
    *request = (cli_tune_request){0};
    erg_tune_problem *problem = &request->problem;
    erg_tune_options *search = &request->options;
    cli_workload_request *program = &request->program;
    cli_tune_arguments *arguments = &request->arguments;
    *problem = ERG_INIT(erg_tune_problem);
    *search = ERG_INIT(erg_tune_options);
    search->slowdown = NAN;
    const cli_option options[] = {
        {"param", 'p', "NAME=VALUES", "a macro or a program's {NAME}, and its values",
         cli_tune_parse_parameter, &request->parameters},
        {"constraint", 'c', "EXPR", "holds for every configuration", cli_parse_list,
         &request->constraints},
        {"block", 0, "X[,Y[,Z]]", "threads in a block", cli_parse_string, &problem->block},
        {"size", 0, "X[,Y[,Z]]", "the problem that the grid must cover", cli_parse_string,
         &problem->problem_size},
        {"tile", 0, "X[,Y[,Z]]", "what one block covers (default: --block)", cli_parse_string,
         &problem->tile},
        {"grid", 0, "X[,Y[,Z]]", "blocks, in place of --size", cli_parse_string, &problem->grid},
        {"arg", 'a', "ARGUMENT", "the kernel's next argument", cli_tune_parse_arg, arguments},
        {"out", 0, "BUFFER", "the next, which it only writes", cli_tune_parse_out, arguments},
        {"total", 0, "BUFFER", "the next, checked by its sum", cli_tune_parse_total, arguments},
        {"scratch", 0, "BUFFER", "the next, left unchecked", cli_tune_parse_scratch, arguments},
        cli_constant_option(&program->constants),
        {"kernel", 'k', "NAME", "which of the file's kernels (default: its only one)",
         cli_parse_string, &program->kernel},
        cli_source_options(&program->compiler),
        {"objective", 0, "NAME energy time edp", "energy (default), time, or edp: their product",
         cli_tune_parse_objective, &search->objective},
        {"max-slowdown", 0, "SHARE", "least energy within this of the fastest", cli_parse_share,
         &search->slowdown},
        {"reference", 0, "EXPR", "pick the configuration to check against (default: the first)",
         cli_parse_string, &problem->reference},
        {"rtol", 0, "NUMBER", "relative tolerance (default: 1e-4 for f32)", parse_tolerance,
         &problem->relative_tolerance},
        {"atol", 0, "NUMBER", "absolute tolerance (default: 0)", cli_parse_number,
         &problem->absolute_tolerance},
        {"allow-no-output", 0, NULL, "tune a kernel whose work no check can see", cli_parse_flag,
         &problem->allows_no_output},
        {"max-time", 0, "TIME", "of the search; a model then picks what to try",
         cli_parse_positive_duration, &search->max_seconds},
        {"max-trials", 0, "N", "likewise, in configurations or as a share", cli_tune_parse_trials,
         search},
        {"finalists", 0, "N", "how many are measured precisely (default: 3)",
         cli_parse_positive_int, &search->finalists},
        {"precision", 0, "SHARE", "finalists this close may tie (default: 1%)", cli_parse_fraction,
         &search->precision},
        {"timeout", 0, "TIME", "of one configuration (default: 30s for a kernel)",
         cli_parse_positive_duration, &search->timeout_seconds},
        {"jobs", 'j', "N", "compilers at once", cli_parse_positive_int, &search->jobs},
        {"resume", 0, "FILE", "keep results there, and go on from them", cli_parse_string,
         &search->resume_path},
        {"shard", 0, "I/N", "search one of N parts", cli_tune_parse_shard, search},
        {"work", 0, "N", "of a program's step, as an expression (default: BATCH)", cli_parse_string,
         &request->work},
        {"unit", 0, "NAME", "of that work, such as token", cli_parse_string, &request->unit},
        cli_steady_time_option(&request->trials),
        cli_keep_option(&request->trials),
        {0}};
    text_list_add(&words, NULL);
    request->common =
        cli_parse_arguments(&cli_tune_command, options, (int)words.count - 1, (char **)words.items);
    program->file = request->common.operands[0];
    request->language = erg_language_of_path(program->file);
}

/* Its options go before the command line's, which can so add to them or overrule them. */
static int read_t1(cli_tune_request *request, text_list given) {
    t1_problem t1;
    int status = cli_check(t1_read(request->program.file, &t1));
    if (status != CLI_EXIT_OK)
        return status;
    text_list words = {0};
    for (size_t i = 0; i < given.count; i++) {
        text_list_add(&words, given.items[i]);
        for (size_t j = 0; i == 0 && j < t1.options.count; j++)
            text_list_add(&words, t1.options.items[j]);
    }
    parse_words(request, words);
    request->program.file = t1.kernel_path;
    request->language = t1.language;
    request->problem.has_python_expressions = true;
    if (t1.passed_over.count)
        cli_note("passing over %s: the command line says how and where to search",
                 spell_texts(t1.passed_over, ", "));
    return CLI_EXIT_OK;
}

static bool is_t1(const char *path) {
    const char *extension = path ? strrchr(path, '.') : NULL;
    return extension && strcasecmp(extension, ".json") == 0;
}

/* "--" may also come before a kernel's file. */
static bool names_program(const cli_tune_request *request, int words_after_dashes) {
    int count = request->common.operand_count;
    bool is_kernel = request->language != ERG_LANGUAGE_UNKNOWN || is_t1(request->program.file);
    return count > 0 && count == words_after_dashes && !is_kernel;
}

static int check_program(const cli_tune_request *request) {
    const erg_tune_problem *problem = &request->problem;
    const erg_tune_options *options = &request->options;
    if (problem->block || problem->grid || problem->problem_size || problem->tile ||
        request->arguments.count || request->program.constants.count || request->program.kernel)
        return cli_usage_error("a program takes no kernel's name, sizes or arguments");
    if (problem->relative_tolerance > 0 || problem->absolute_tolerance > 0)
        return cli_usage_error("a program is checked by its exit status, and takes no tolerance");
    if (options->resume_path || options->shard_count || options->max_trials ||
        options->max_share > 0 || options->precision > 0)
        return cli_usage_error("--resume, --shard, --max-trials and --precision are for kernels");
    return request->unit && !request->work ? cli_usage_error("--unit goes with --work")
                                           : CLI_EXIT_OK;
}

static int check_kernel(const cli_tune_request *request) {
    const erg_tune_problem *problem = &request->problem;
    const char *resume = request->options.resume_path, *output = request->common.output;
    if (request->common.operand_count == 0)
        return cli_usage_error("give a kernel's FILE, or -- and a program");
    if (request->common.operand_count > 1)
        return cli_usage_error("unexpected '%s': give one kernel's FILE, and a file of options as "
                               "@FILE; a program goes after --",
                               request->common.operands[1]);
    if (request->language == ERG_LANGUAGE_UNKNOWN)
        return cli_usage_error(
            "cannot tell the language of '%s': expected .cu, .cl, or .json for T1",
            request->program.file);
    if (request->parameters.count == 0)
        return cli_usage_error("give something to tune, as in --param BLOCK=64,128,256");
    if (!problem->block || !problem->grid == !problem->problem_size)
        return cli_usage_error("give --block, and either --size or --grid");
    if (request->work || request->unit || request->trials.steady_seconds > 0 ||
        request->trials.kept)
        return cli_usage_error(
            "--work, --unit, --steady-time and --keep are for a program, after --");
    if (resume && output && (strcmp(resume, output) == 0 || cli_is_same_file(resume, output)))
        return cli_usage_error("--resume and -o need different files");
    if (output && cli_is_same_file(output, request->program.file))
        return cli_fail("will not write the result over '%s': it is also an input", output);
    return CLI_EXIT_OK;
}

static int check(const cli_tune_request *request) {
    if (request->is_program && request->parameters.count == 0)
        return cli_usage_error(
            "give something to tune, as in -p BATCH=8,16 -- train --batch {BATCH}");
    int status = request->is_program ? check_program(request) : check_kernel(request);
    if (status != CLI_EXIT_OK)
        return status;
    if (!isnan(request->options.slowdown) &&
        request->options.objective != ERG_TUNE_OBJECTIVE_ENERGY)
        return cli_usage_error("--max-slowdown goes with --objective energy");
    return cli_output_check(&request->common);
}

int cli_tune_request_read(int argc, char **argv, cli_tune_request *request) {
    text_list words = {0}; /* with the files of options expanded */
    int words_after_dashes = 0;
    for (int i = 0; i < argc; i++) {
        if (!words_after_dashes && strcmp(argv[i], "--") == 0)
            words_after_dashes = argc - 1 - i;
        if (argv[i][0] != '@' || words_after_dashes)
            text_list_add(&words, argv[i]);
        else if (add_file(&words, argv[i] + 1) != CLI_EXIT_OK)
            return CLI_EXIT_FAILURE;
    }
    erg_tune_options *options = &request->options;
    parse_words(request, words);
    request->is_program = names_program(request, words_after_dashes);
    if (is_t1(request->program.file) && read_t1(request, words) != CLI_EXIT_OK)
        return CLI_EXIT_FAILURE;
    int status = check(request);
    if (isnan(options->slowdown))
        options->slowdown = 0;
    else
        options->objective = ERG_TUNE_OBJECTIVE_ENERGY_WITHIN;
    return status;
}
