/* Fills in page/index.html. The assembler embeds the files of that folder. */
#include "common/json.h"
#include "html/data.h"
#include "html/html.h"

#include <string.h>

#define FILE_TEXT(name) ".incbin \"" CLI_PAGE_FOLDER "/" name "\"\n"
#define EMBED(symbol, files)                                                                       \
    __asm__(".pushsection .rodata\n.global " #symbol "\n.hidden " #symbol "\n" #symbol ":\n" files \
            ".byte 0\n.popsection");                                                               \
    extern const char(symbol)[]

EMBED(cli_page_frame, FILE_TEXT("index.html"));
EMBED(cli_page_style, FILE_TEXT("style.css"));
EMBED(cli_page_script,
      FILE_TEXT("parts.js") FILE_TEXT("table.js") FILE_TEXT("lanes.js") FILE_TEXT("timeline.js")
          FILE_TEXT("plots.js") FILE_TEXT("run.js") FILE_TEXT("tune.js") FILE_TEXT("main.js"));

/* Prints the frame up to the mark, and returns what follows that. */
static const char *print_until(FILE *stream, const char *frame, const char *mark) {
    const char *found = strstr(frame, mark);
    fwrite(frame, 1, (size_t)(found - frame), stream);
    return found + strlen(mark);
}

void cli_html_print(FILE *stream, const json_t *result) {
    json_t *data = cli_html_trimmed(result);
    json_set_string(data, "gpuerg_version", erg_version());
    const char *rest = print_until(stream, cli_page_frame, "/* STYLE */");
    fputs(cli_page_style, stream);
    rest = print_until(stream, rest, "/* DATA */");
    cli_html_print_data(stream, data);
    rest = print_until(stream, rest, "/* SCRIPT */");
    fputs(cli_page_script, stream);
    fputs(rest, stream);
    json_decref(data);
}
