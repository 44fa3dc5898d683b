#include "core/message.h"

#include "common/text.h"
#include "render/terminal.h"

#include <gpuerg/core.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *command_name;
static int failure_status = CLI_EXIT_FAILURE;
static int usage_status = CLI_EXIT_USAGE;
static void (*last_call)(void *);
static void *last_argument;

static void give_up(void) {
    void (*call)(void *) = last_call;
    last_call = NULL;
    if (call)
        call(last_argument);
    exit(failure_status);
}

void cli_messages_start(const char *command, bool wraps_program) {
    on_out_of_memory(give_up);
    command_name = command;
    if (wraps_program)
        failure_status = usage_status = CLI_EXIT_WRAPPER_FAILURE;
}

__attribute__((format(printf, 1, 0))) static void print_message(const char *format,
                                                                va_list arguments) {
    char *message = text_vformat(format, arguments);
    char *harmless = text_harmless_lines(message);
    terminal_progress_clear();
    fprintf(stderr, "gpuerg: %s\n", harmless);
    free(harmless);
    free(message);
}

#define PRINT_MESSAGE(format)                                                                      \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        print_message(format, arguments);                                                          \
        va_end(arguments);                                                                         \
    } while (0)

void cli_note(const char *format, ...) {
    PRINT_MESSAGE(format);
}

int cli_fail(const char *format, ...) {
    PRINT_MESSAGE(format);
    return failure_status;
}

int cli_usage_error(const char *format, ...) {
    PRINT_MESSAGE(format);
    fprintf(stderr, "Try 'gpuerg %s%s--help'.\n", command_name ? command_name : "",
            command_name ? " " : "");
    return usage_status;
}

int cli_check(char *failure) {
    int status = failure ? cli_fail("%s", failure) : CLI_EXIT_OK;
    free(failure);
    return status;
}

int cli_library_failure(void) {
    return cli_fail("%s", erg_last_error());
}

int cli_flush_stdout(void) {
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_fail("cannot write to standard output: %s", strerror(errno));
    return CLI_EXIT_OK;
}

void cli_before_giving_up(void (*call)(void *), void *argument) {
    last_call = call;
    last_argument = argument;
}
