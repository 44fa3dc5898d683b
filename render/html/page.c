/* Fills in page/index.html. The assembler embeds the files of that folder. */
#include "render/html/page.h"
#include "common/embed.h"
#include "common/json.h"
#include "render/html/data.h"

#include <gpuerg/core.h>

#include <string.h>

#define FILE_TEXT(name) EMBEDDED_FILE(PAGE_FOLDER "/" name)

EMBED(page_frame, FILE_TEXT("index.html"));
EMBED(page_style, FILE_TEXT("style.css"));
EMBED(page_script,
      FILE_TEXT("parts.js") FILE_TEXT("table.js") FILE_TEXT("lanes.js") FILE_TEXT("timeline.js")
          FILE_TEXT("plots.js") FILE_TEXT("findings.js") FILE_TEXT("flame.js") FILE_TEXT("steps.js")
              FILE_TEXT("causes.js") FILE_TEXT("run.js") FILE_TEXT("tune.js") FILE_TEXT("main.js"));

/* Prints the frame up to the mark, and returns what follows that. */
static const char *print_until(FILE *stream, const char *frame, const char *mark) {
    const char *found = strstr(frame, mark);
    fwrite(frame, 1, (size_t)(found - frame), stream);
    return found + strlen(mark);
}

void html_print(FILE *stream, const json_t *result) {
    json_t *data = html_trimmed(result);
    json_set_string(data, "gpuerg_version", erg_version());
    const char *rest = print_until(stream, page_frame, "/* STYLE */");
    fputs(page_style, stream);
    rest = print_until(stream, rest, "/* DATA */");
    html_print_data(stream, data);
    rest = print_until(stream, rest, "/* SCRIPT */");
    fputs(page_script, stream);
    fputs(rest, stream);
    json_decref(data);
}
