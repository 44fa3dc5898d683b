/* Colour and progress, which only a terminal gets. */
#ifndef RENDER_TERMINAL_H
#define RENDER_TERMINAL_H

#include "common/text.h"

#include <stdio.h>

typedef enum {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_GREEN,
    STYLE_YELLOW,
    STYLE_CYAN
} terminal_style;

bool terminal_is_capable(int descriptor);

/* Styles are on from now if text for this descriptor may have them; -1 turns them off. */
void terminal_style_for(int descriptor);

/* Prints text from any source, made harmless; newlines stay. */
void terminal_print(FILE *stream, terminal_style style, const char *format, ...) PRINTF_LIKE(3);

/* One line on standard error, which replaces the last. */
void terminal_progress(const char *format, ...) PRINTF_LIKE(1);
void terminal_progress_clear(void);

#endif
