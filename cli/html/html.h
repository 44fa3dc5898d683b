/* A result as one web page that needs no network. The page draws itself from the result's JSON. */
#ifndef CLI_HTML_HTML_H
#define CLI_HTML_HTML_H

#include "core/arguments.h"
#include "recording/summary.h"

/* For a page, adds the "timeline" of the recording, which may be NULL, and its kernels' occupancy
 * curves. A recording that cannot be read becomes a warning. Returns `result`. */
json_t *cli_html_enrich(const cli_arguments *arguments, const char *recording,
                        const cli_summary *summary, json_t *result);

void cli_html_print(FILE *stream, const json_t *result);

#endif
