#include "serve/http.h"

#include "common/text.h"
#include "core/message.h"

#include <dlfcn.h>
#include <errno.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_CONNECTIONS = 512,
    MAX_CONNECTIONS_PER_CLIENT = 256,
    CONNECTION_BYTES = 16 * 1024, /* which a request's headers have to fit into */
};

/* Opened at run time: linking it would load a TLS library into every other command. */
#define MHD_FUNCTIONS(X)                                                                           \
    X(start_daemon)                                                                                \
    X(stop_daemon)                                                                                 \
    X(create_response_from_buffer)                                                                 \
    X(add_response_header)                                                                         \
    X(queue_response)                                                                              \
    X(destroy_response)

#define DECLARE(name) __typeof__(MHD_##name) *(name);
static struct { MHD_FUNCTIONS(DECLARE) } mhd;

int cli_http_load(void) {
    void *library = dlopen("libmicrohttpd.so.12", RTLD_NOW);
    bool is_whole = library != NULL;
#define LOAD(name) is_whole = is_whole && (*(void **)&mhd.name = dlsym(library, "MHD_" #name));
    MHD_FUNCTIONS(LOAD)
    return is_whole ? CLI_EXIT_OK : cli_fail("%s; install libmicrohttpd", dlerror());
}

/* Takes over the body. */
static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, char *body,
                               size_t size) {
    struct MHD_Response *response =
        mhd.create_response_from_buffer(size, body, MHD_RESPMEM_MUST_FREE);
    if (!response) {
        free(body);
        return MHD_NO;
    }
    enum MHD_Result result = mhd.add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                                                     "text/plain; version=0.0.4; charset=utf-8");
    if (result == MHD_YES && status == MHD_HTTP_METHOD_NOT_ALLOWED)
        result = mhd.add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    if (result == MHD_YES)
        result = mhd.queue_response(connection, status, response);
    mhd.destroy_response(response);
    return result;
}

static enum MHD_Result respond_with_page(struct MHD_Connection *connection, const cli_site *site,
                                         const char *path) {
    char *body = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&body, &size);
    if (!stream)
        return MHD_NO;
    bool exists = cli_write_page(site, path, stream);
    if (!exists)
        fputs("gpuerg serves /metrics and /healthz\n", stream);
    bool is_cut = ferror(stream);
    if (fclose(stream) == 0 && !is_cut)
        return respond(connection, exists ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND, body, size);
    free(body);
    return MHD_NO;
}

static enum MHD_Result handle(void *site, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request) {
    (void)version;
    (void)upload;
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return respond(connection, MHD_HTTP_METHOD_NOT_ALLOWED, NULL, 0);
    /* An answer to the first call, which brings only the headers, would close the connection. */
    if (!*request) {
        *request = site;
        return MHD_YES;
    }
    return *upload_size ? MHD_NO : respond_with_page(connection, site, path);
}

cli_http *cli_http_start(int bound, int idle_seconds, cli_site *site) {
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, bound, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS, NULL},
        {MHD_OPTION_PER_IP_CONNECTION_LIMIT, MAX_CONNECTIONS_PER_CLIENT, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    if (listen(bound, MAX_CONNECTIONS) != 0) {
        cli_fail("cannot listen: %s; choose another address with --listen", strerror(errno));
        close(bound);
        return NULL;
    }
    cli_http *http = mhd.start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
                                      handle, site, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    if (!http)
        cli_fail("cannot start the HTTP server: %s", strerror(errno));
    return http;
}

void cli_http_stop(cli_http *http) {
    mhd.stop_daemon(http);
}
