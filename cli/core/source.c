#include "core/source.h"

#include "common/arena.h"
#include "common/file.h"
#include "common/limits.h"
#include "common/text.h"

#include <gpuerg_private.h>

#include <string.h>

cli_option cli_source_options(cli_compiler_options *options) {
    const cli_option rows[] = {
        {"define", 'D', "NAME[=VALUE]", "define a macro", cli_parse_list, &options->defines},
        {"compiler-option", 'X', "OPTION", "pass an option to the compiler", cli_parse_list,
         &options->others},
        {0}};
    return cli_option_group(rows);
}

size_t cli_compiler_option_count(const cli_compiler_options *options) {
    return options->defines.count + options->others.count;
}

static void add_options(const cli_compiler_options *given, bool is_source,
                        erg_program_source *source) {
    text_list options = {0};
    for (size_t i = 0; i < given->defines.count; i++)
        text_list_add(&options, intern_own(text_format("-D%s", given->defines.items[i])));
    for (size_t i = 0; i < given->others.count; i++)
        text_list_add(&options, given->others.items[i]);
    /* As a compiler does, find headers beside the file. */
    const char *path = source->name, *slash = strrchr(path, '/');
    if (is_source && strstr(source->code, "#include \""))
        text_list_add(&options, slash
                                    ? intern_own(text_format("-I%.*s/", (int)(slash - path), path))
                                    : "-I.");
    source->options = options.items;
    source->option_count = options.count;
}

int cli_source_read(const char *path, const cli_compiler_options *options,
                    erg_program_source *source) {
    return cli_source_read_as(path, erg_language_of_path(path), options, source);
}

int cli_source_read_as(const char *path, erg_language language, const cli_compiler_options *options,
                       erg_program_source *source) {
    *source = ERG_INIT(erg_program_source);
    source->name = path;
    source->language = language;
    bool is_source =
        source->language == ERG_LANGUAGE_CUDA || source->language == ERG_LANGUAGE_OPENCL_C;
    if (options->defines.count && !is_source)
        return cli_usage_error("-D needs source code, and '%s' is already compiled", path);
    char *code;
    if (cli_check(file_read(path, LIMIT_FILE_MEBIBYTES, &code, &source->code_bytes)) != CLI_EXIT_OK)
        return CLI_EXIT_FAILURE;
    source->code = arena_keep(code);
    if (source->code_bytes == 0)
        return cli_fail("%s is empty", path);
    add_options(options, is_source, source);
    return CLI_EXIT_OK;
}
