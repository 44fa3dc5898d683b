/* Colour and progress, which only a terminal gets. */
#ifndef CLI_CORE_TERMINAL_H
#define CLI_CORE_TERMINAL_H

#include "core/message.h"

#include <stdio.h>

typedef enum { CLI_PLAIN, CLI_BOLD, CLI_DIM, CLI_GREEN, CLI_YELLOW, CLI_CYAN } cli_style;

bool cli_is_capable_terminal(int descriptor);

/* Styles are on from now if text for this descriptor may have them; -1 turns them off. */
void cli_style_for(int descriptor);

/* Prints text from any source, made harmless; newlines stay. */
void cli_print(FILE *stream, cli_style style, const char *format, ...) CLI_PRINTF(3);

/* One line on standard error, which replaces the last. */
void cli_progress(const char *format, ...) CLI_PRINTF(1);
void cli_progress_clear(void);

#endif
