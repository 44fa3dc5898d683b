/* Messages on standard error, and the exit statuses that go with them. */
#ifndef CLI_CORE_MESSAGE_H
#define CLI_CORE_MESSAGE_H

#include "common/text.h"

enum {
    CLI_EXIT_OK = 0,
    CLI_EXIT_FAILURE = 1,
    CLI_EXIT_USAGE = 2,
    /* A command that wraps a program leaves the lower statuses to that program. */
    CLI_EXIT_BUDGET = 124,
    CLI_EXIT_WRAPPER_FAILURE = 125,
    CLI_EXIT_CANNOT_EXECUTE = 126,
    CLI_EXIT_NOT_FOUND = 127,
    CLI_EXIT_SIGNAL_BASE = 128,
};

void cli_messages_start(const char *command, bool wraps_program);

/* Each prints one message, made harmless for a terminal. Those that fail return the running
 * command's exit status, which is never CLI_EXIT_OK. */
void cli_note(const char *format, ...) PRINTF_LIKE(1);
int cli_fail(const char *format, ...) PRINTF_LIKE(1);
int cli_usage_error(const char *format, ...) PRINTF_LIKE(1);

/* CLI_EXIT_OK for NULL; else cli_fail() with that cause, which it frees. */
int cli_check(char *failure);

/* cli_fail() with erg_last_error(). */
int cli_library_failure(void);

/* The exit status after printing to standard output. */
int cli_flush_stdout(void);

/* For when memory runs out. */
void cli_before_giving_up(void (*call)(void *), void *argument);

#endif
