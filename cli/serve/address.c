#include "serve/address.h"

#include "common/text.h"
#include "core/message.h"
#include "core/parse.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

const char *cli_parse_address(const char *text, void *target) {
    const char *expected = "PORT, HOST:PORT or [IPv6]:PORT, with a port up to 65535";
    cli_address *address = target;
    const char *colon = strrchr(text, ':');
    if (cli_parse_int(colon ? colon + 1 : text, &address->port) || address->port > UINT16_MAX)
        return expected;
    if (!colon)
        return NULL;
    if (colon == text)
        return "a host before the colon: 127.0.0.1 for this machine, 0.0.0.0 for every interface";
    bool has_brackets = text[0] == '[' && colon[-1] == ']';
    const char *host = text + has_brackets;
    size_t length = (size_t)(colon - has_brackets - host);
    if (length == 0 || length >= sizeof address->host ||
        strcspn(host, has_brackets ? "[]" : "[]:") < length)
        return expected;
    snprintf(address->host, sizeof address->host, "%.*s", (int)length, host);
    return NULL;
}

char *cli_address_text(const cli_address *address) {
    return strchr(address->host, ':') ? text_format("[%s]:%d", address->host, address->port)
                                      : text_format("%s:%d", address->host, address->port);
}

/* -1 with errno set. */
static int bind_to(const struct addrinfo *place, int *port) {
    int bound = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (bound < 0)
        return -1;
    struct sockaddr_storage own;
    socklen_t size = sizeof own;
    char service[NI_MAXSERV];
    /* A restart must not wait for the old connections to expire. */
    if (setsockopt(bound, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(bound, place->ai_addr, place->ai_addrlen) == 0 &&
        getsockname(bound, (struct sockaddr *)&own, &size) == 0 &&
        !getnameinfo((struct sockaddr *)&own, size, NULL, 0, service, sizeof service,
                     NI_NUMERICSERV) &&
        !cli_parse_int(service, port))
        return bound;
    int error = errno;
    close(bound);
    errno = error;
    return -1;
}

int cli_address_bind(cli_address *address) {
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    char service[NI_MAXSERV];
    snprintf(service, sizeof service, "%d", address->port);
    struct addrinfo *places = NULL;
    int error = getaddrinfo(address->host, service, &hints, &places);
    int bound = -1;
    for (const struct addrinfo *place = places; place && bound < 0; place = place->ai_next)
        bound = bind_to(place, &address->port);
    if (bound < 0) {
        const char *cause = error ? gai_strerror(error) : strerror(errno);
        char *text = cli_address_text(address);
        cli_fail("cannot listen on %s: %s; choose another address with --listen", text, cause);
        free(text);
    }
    if (places)
        freeaddrinfo(places);
    return bound;
}
