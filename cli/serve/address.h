/* Where the exporter listens. */
#ifndef CLI_SERVE_ADDRESS_H
#define CLI_SERVE_ADDRESS_H

#include <netdb.h>

typedef struct {
    char host[NI_MAXHOST];
    int port;
} cli_address;

/* A cli_parser for PORT, HOST:PORT or [IPv6]:PORT. A port alone leaves the host as it is. */
const char *cli_parse_address(const char *text, void *target);

/* A socket that is bound but does not listen yet; -1 after a failure, which it reports. A port of 0
 * becomes the one that the system chose. */
int cli_address_bind(cli_address *address);

/* "HOST:PORT"; the caller frees it. */
char *cli_address_text(const cli_address *address);

#endif
