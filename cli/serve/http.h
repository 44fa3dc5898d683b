/* The HTTP server, on one thread of its own. */
#ifndef CLI_SERVE_HTTP_H
#define CLI_SERVE_HTTP_H

#include "serve/pages.h"

typedef struct cli_http cli_http;

/* Opens libmicrohttpd, before anything else here. Returns an exit status. */
int cli_http_load(void);

/* Takes over the bound socket. NULL after a failure, which it reports. */
cli_http *cli_http_start(int bound, int idle_seconds, cli_site *site);
void cli_http_stop(cli_http *http);

#endif
