/* What the exporter serves. */
#ifndef CLI_SERVE_PAGES_H
#define CLI_SERVE_PAGES_H

#include "serve/collector.h"
#include "serve/labels.h"

#include <stdio.h>

typedef struct {
    cli_collector *collector;
    const cli_labels *labels; /* one for each of the collector's devices */
    size_t count;
} cli_site;

/* False, with nothing written, if there is no such page. */
bool cli_write_page(const cli_site *site, const char *path, FILE *stream);

#endif
