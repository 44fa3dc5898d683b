#include "core/terminal.h"

#include "core/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool styled;
static bool progress_shown;

bool cli_is_capable_terminal(int descriptor) {
    const char *kind = getenv("TERM");
    return isatty(descriptor) && !(kind && strcmp(kind, "dumb") == 0);
}

void cli_style_for(int descriptor) {
    const char *no_colour = getenv("NO_COLOR");
    styled = cli_is_capable_terminal(descriptor) && !(no_colour && *no_colour);
}

void cli_print(FILE *stream, cli_style style, const char *format, ...) {
    static const char *const codes[] = {[CLI_BOLD] = "1",
                                        [CLI_DIM] = "2",
                                        [CLI_GREEN] = "1;32",
                                        [CLI_YELLOW] = "33",
                                        [CLI_CYAN] = "36"};
    va_list arguments;
    va_start(arguments, format);
    char *text = cli_vformat(format, arguments);
    va_end(arguments);
    char *harmless = cli_harmless_lines(text);
    if (styled && style != CLI_PLAIN)
        fprintf(stream, "\033[%sm%s\033[0m", codes[style], harmless);
    else
        fputs(harmless, stream);
    free(harmless);
    free(text);
}

void cli_progress(const char *format, ...) {
    if (!cli_is_capable_terminal(STDERR_FILENO))
        return;
    va_list arguments;
    va_start(arguments, format);
    char *text = cli_vformat(format, arguments);
    va_end(arguments);
    char *harmless = cli_harmless(text);
    /* Wrapping is off meanwhile, so that a narrow terminal does not scroll. */
    fprintf(stderr, "\r\033[K\033[?7l%s\033[?7h", harmless);
    progress_shown = true;
    free(harmless);
    free(text);
}

void cli_progress_clear(void) {
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}
