/* The HTTP server, on one thread of its own. */
#ifndef CLI_SERVE_HTTP_H
#define CLI_SERVE_HTTP_H

#include "serve/collector.h"

typedef struct {
    cli_collector *collector;
    const metric_labels *labels; /* one for each of the collector's devices */
    size_t count;
} cli_site;

typedef struct cli_http cli_http;

/* Opens libmicrohttpd, before anything else here. Returns an exit status. */
int cli_http_load(void);

/* Takes over the bound socket. NULL after a failure, which it reports. */
cli_http *cli_http_start(int bound, int idle_seconds, cli_site *site);
void cli_http_stop(cli_http *http);

#endif
