#include "bench/workload.h"

#include "common/arena.h"
#include "common/text.h"

#include <gpuerg_private.h>

#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *cli_parse_arg(const char *text, void *target) {
    cli_kernel_arguments *arguments = target;
    arguments->items = arena_grow(arguments->items, arguments->count, sizeof(cli_kernel_argument));
    return cli_parse_kernel_argument(text, &arguments->items[arguments->count++]);
}

static const char *parse_constant(const char *text, void *target) {
    cli_constants *constants = target;
    size_t length = strcspn(text, "=");
    constants->items = arena_grow(constants->items, constants->count, sizeof(cli_constant));
    cli_constant *constant = &constants->items[constants->count++];
    constant->name = intern_own(text_format("%.*s", (int)length, text));
    if (length == 0 || !text[length])
        return "a name and its contents, as in taps=f32[16]=random";
    const char *expected = cli_parse_kernel_argument(text + length + 1, &constant->value);
    const cli_kernel_argument *value = &constant->value;
    if (!expected && (value->kind == CLI_LOCAL || value->count * value->element_bytes > 1 << 20))
        return "contents that fit constant memory, as in taps=f32[16]=random";
    return expected;
}

cli_option cli_constant_option(cli_constants *constants) {
    return (cli_option){"constant",     0,        "NAME=ARGUMENT", "fill a __constant__ variable",
                        parse_constant, constants};
}

const char *cli_parse_dimensions(const char *text, void *target) {
    uint32_t *dimensions = target;
    char *copy = text_format("%s", text);
    char *rest = copy;
    bool is_valid = true;
    for (int i = 0; i < 3 && is_valid; i++) {
        int64_t size = 1;
        is_valid = (!rest || !cli_parse_size(strsep(&rest, ","), &size)) && size >= 1 &&
                   size <= UINT32_MAX;
        dimensions[i] = (uint32_t)size;
    }
    is_valid = is_valid && !rest;
    free(copy);
    return is_valid ? NULL : "one to three whole numbers from 1, as in 256 or 32,8,1";
}

const char *cli_parse_framework(const char *text, void *target) {
    static const struct {
        const char *name;
        erg_framework framework;
    } names[] = {{"cuda", ERG_FRAMEWORK_CUDA},
                 {"opencl", ERG_FRAMEWORK_OPENCL},
                 {"level-zero", ERG_FRAMEWORK_LEVEL_ZERO},
                 {"level_zero", ERG_FRAMEWORK_LEVEL_ZERO}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(text, names[i].name) == 0) {
            *(erg_framework *)target = names[i].framework;
            return NULL;
        }
    }
    return "cuda, opencl or level-zero";
}

static int check_builtin(const cli_workload_request *request) {
    if (request->file)
        return cli_usage_error("give a FILE or --builtin, not both");
    if (strcmp(request->builtin, "copy") != 0 && strcmp(request->builtin, "fma") != 0)
        return cli_usage_error("--builtin '%s': expected copy or fma", request->builtin);
    if (request->kernel || cli_compiler_option_count(&request->compiler) ||
        request->arguments.count || request->constants.count || request->range.grid[0] ||
        request->range.block[0] || request->flops > 0 || request->bytes > 0)
        return cli_usage_error("a built-in kernel has its own code, shape and arguments; "
                               "--scale changes its size");
    return CLI_EXIT_OK;
}

int cli_workload_request_check(const cli_workload_request *request) {
    if (request->builtin)
        return check_builtin(request);
    if (!request->file)
        return cli_usage_error("give a kernel's FILE, or --builtin copy or fma");
    if (erg_language_of_path(request->file) == ERG_LANGUAGE_UNKNOWN)
        return cli_usage_error("cannot tell the language of '%s': expected a name that ends in "
                               ".cu, .cl, .ptx, .cubin, .fatbin or .spv",
                               request->file);

    if (request->scale > 0)
        return cli_usage_error("--scale is for built-in kernels");
    if (!request->range.grid[0] || !request->range.block[0])
        return cli_usage_error("a FILE needs --grid and --block, as in --grid 4096 --block 256");
    return CLI_EXIT_OK;
}
