#include "commands.h"
#include "common/arena.h"
#include "common/text.h"
#include "core/message.h"

#include <gpuerg/core.h>

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ADDRESS_OF(name) &cli_##name##_command,
static const cli_command *const commands[] = {CLI_COMMANDS(ADDRESS_OF) NULL};

static const cli_option options[] = {
    {"help", 'h', NULL, "show this help; `gpuerg COMMAND --help` describes a command", NULL, NULL},
    {"version", 'V', NULL, "show the version", NULL, NULL},
    {0}};

static void print_help(FILE *stream) {
    fputs("Usage: gpuerg COMMAND [OPTIONS]\n\nMeasures the energy of GPU work.\n\nCommands:\n",
          stream);
    for (const cli_command *const *command = commands; *command; command++)
        fprintf(stream, "  %-11s %s\n", (*command)->name, (*command)->summary);
    fputs("\nOptions:\n", stream);
    for (const cli_option *option = options; option->name; option++)
        fprintf(stream, "  -%c, --%-8s %s\n", option->letter, option->name, option->help);
}

/* As a command whose operand is one of the others. */
static int describe(void) {
    cli_choices names = {.value = "COMMAND"};
    for (const cli_command *const *command = commands; *command; command++)
        cli_add_choice(&names, (*command)->name, false);
    return cli_describe(&(cli_command){.name = "", .summary = "", .usage = names.value}, options);
}

/* Keeps a file from landing on a closed standard stream. The stream still fails when it is used,
 * and a child finds it closed. */
static void reserve_standard_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && errno == EBADF)
            (void)open("/dev/null", (stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
}

static int run_command(int argc, char **argv) {
    for (const cli_command *const *command = commands; *command; command++) {
        if (strcmp(argv[0], (*command)->name) == 0) {
            cli_messages_start((*command)->name, (*command)->wraps_program);
            return (*command)->run(argc, argv);
        }
    }
    if (argv[0][0] == '-')
        return cli_usage_error("unknown option '%s'; a command's options go after its name",
                               argv[0]);
    return cli_usage_error("unknown command '%s'", argv[0]);
}

/* argv is "--complete", and the words of the line up to the cursor. */
static int complete(int argc, char **argv) {
    if (argc > 2 && strcmp(argv[1], "help") != 0) {
        argv[0] = argv[1];
        argv[1] = "--complete";
        return run_command(argc, argv);
    }
    if (argc == 2 && argv[1][0] == '-')
        return cli_complete(&(cli_command){.usage = ""}, options, argv + 1);
    puts(argc == 2 ? "words\nhelp\tdescribe a command" : "words");
    for (const cli_command *const *command = commands; *command && argc <= 3; command++)
        printf("%s\t%s\n", (*command)->name, (*command)->summary);
    return cli_flush_stdout();
}

int main(int argc, char **argv) {
    reserve_standard_streams();
    json_set_alloc_funcs(xalloc, free);
    if (argc < 2) {
        print_help(stderr);
        return CLI_EXIT_USAGE;
    }
    if (strcmp(argv[1], "help") == 0 && argc > 2)
        return run_command(2, (char *[]){argv[2], "--help", NULL});
    if (strcmp(argv[1], "help") == 0 || strcmp(argv[1], "--help") == 0 ||
        strcmp(argv[1], "-h") == 0) {
        print_help(stdout);
        return cli_flush_stdout();
    }
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0) {
        printf("gpuerg %s\n", erg_version());
        return cli_flush_stdout();
    }
    int status = strcmp(argv[1], "--describe") == 0   ? describe()
                 : strcmp(argv[1], "--complete") == 0 ? complete(argc - 1, argv + 1)
                                                      : run_command(argc - 1, argv + 1);
    arena_release();
    return status;
}
