#include "render/terminal.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool styled;
static bool progress_shown;

bool terminal_is_capable(int descriptor) {
    const char *kind = getenv("TERM");
    return isatty(descriptor) && !(kind && strcmp(kind, "dumb") == 0);
}

void terminal_style_for(int descriptor) {
    const char *no_colour = getenv("NO_COLOR");
    styled = terminal_is_capable(descriptor) && !(no_colour && *no_colour);
}

void terminal_print(FILE *stream, terminal_style style, const char *format, ...) {
    static const char *const codes[] = {[STYLE_BOLD] = "1",
                                        [STYLE_DIM] = "2",
                                        [STYLE_GREEN] = "1;32",
                                        [STYLE_YELLOW] = "33",
                                        [STYLE_CYAN] = "36"};
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    char *harmless = text_harmless_lines(text);
    if (styled && style != STYLE_PLAIN)
        fprintf(stream, "\033[%sm%s\033[0m", codes[style], harmless);
    else
        fputs(harmless, stream);
    free(harmless);
    free(text);
}

void terminal_progress(const char *format, ...) {
    if (!terminal_is_capable(STDERR_FILENO))
        return;
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    char *harmless = text_harmless(text);
    /* Wrapping is off meanwhile, so that a narrow terminal does not scroll. */
    fprintf(stderr, "\r\033[K\033[?7l%s\033[?7h", harmless);
    progress_shown = true;
    free(harmless);
    free(text);
}

void terminal_progress_clear(void) {
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}
