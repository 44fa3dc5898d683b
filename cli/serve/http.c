#include "serve/http.h"

#include "common/text.h"
#include "core/message.h"

#include <dlfcn.h>
#include <errno.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MAX_CONNECTIONS = 512,
    CLOSING_CONNECTIONS = 16,     /* beyond those: evicted, and not yet closed */
    CONNECTION_BYTES = 16 * 1024, /* which a request's headers have to fit into */
};

struct cli_http {
    struct MHD_Daemon *daemon;
    cli_site *site;
    /* Only the server's thread uses these. The first has gone longest without a whole request. */
    struct MHD_Connection *connections[MAX_CONNECTIONS];
    size_t count;
    size_t limit;
};

/* Opened at run time: linking it would load a TLS library into every other command. */
#define MHD_FUNCTIONS(X)                                                                           \
    X(start_daemon)                                                                                \
    X(get_connection_info)                                                                         \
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

/* False, with nothing written, if there is no such page. */
static bool write_page(const cli_site *site, const char *path, FILE *stream) {
    metrics_page *page = strcmp(path, "/metrics") == 0   ? render_metrics
                         : strcmp(path, "/healthz") == 0 ? render_health
                                                         : NULL;
    if (!page)
        return false;
    device_figures *figures = xresize(NULL, site->count, sizeof *figures);
    for (size_t i = 0; i < site->count; i++)
        figures[i] = cli_collector_figures(site->collector, i);
    page(stream, site->labels, figures, site->count);
    for (size_t i = 0; i < site->count; i++)
        accounts_free(figures[i].accounts);
    free(figures);
    return true;
}

static enum MHD_Result respond_with_page(struct MHD_Connection *connection, const cli_site *site,
                                         const char *path) {
    char *body = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&body, &size);
    if (!stream)
        return MHD_NO;
    bool exists = write_page(site, path, stream);
    if (!exists)
        fputs("gpuerg serves /metrics and /healthz\n", stream);
    bool is_cut = ferror(stream);
    if (fclose(stream) == 0 && !is_cut)
        return respond(connection, exists ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND, body, size);
    free(body);
    return MHD_NO;
}

/* False if it has been evicted. */
static bool forget(cli_http *http, const struct MHD_Connection *connection) {
    size_t kept = 0, count = http->count;
    for (size_t i = 0; i < count; i++)
        if (http->connections[i] != connection)
            http->connections[kept++] = http->connections[i];
    http->count = kept;
    return kept < count;
}

/* A new client always gets in, so idle and slow ones cannot keep a scraper out. */
static void track(void *server, struct MHD_Connection *connection, void **context,
                  enum MHD_ConnectionNotificationCode event) {
    (void)context;
    cli_http *http = server;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        forget(http, connection);
        return;
    }
    if (http->count == http->limit) {
        struct MHD_Connection *stalest = http->connections[0];
        shutdown(mhd.get_connection_info(stalest, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
                 SHUT_RDWR);
        forget(http, stalest);
    }
    http->connections[http->count++] = connection;
}

static enum MHD_Result handle(void *server, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request) {
    (void)version;
    (void)upload;
    cli_http *http = server;
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return respond(connection, MHD_HTTP_METHOD_NOT_ALLOWED, NULL, 0);
    /* An answer to the first call, which brings only the headers, would close the connection. */
    if (!*request) {
        *request = http;
        return MHD_YES;
    }
    if (forget(http, connection))
        http->connections[http->count++] = connection;
    return *upload_size ? MHD_NO : respond_with_page(connection, http->site, path);
}

/* Half of the descriptors stay for the sensors. */
static size_t connection_limit(void) {
    struct rlimit files;
    bool is_tight = getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur / 2 < MAX_CONNECTIONS;
    return is_tight ? files.rlim_cur / 2 : MAX_CONNECTIONS;
}

cli_http *cli_http_start(int bound, int idle_seconds, cli_site *site) {
    if (listen(bound, SOMAXCONN) != 0) {
        cli_fail("cannot listen: %s; choose another address with --listen", strerror(errno));
        close(bound);
        return NULL;
    }
    cli_http *http = xalloc(sizeof *http);
    http->site = site;
    http->limit = connection_limit();
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, bound, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, (intptr_t)http->limit + CLOSING_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds, NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)track, http},
        {MHD_OPTION_END, 0, NULL},
    };
    http->daemon = mhd.start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
                                    handle, http, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    if (http->daemon)
        return http;
    cli_fail("cannot start the HTTP server: %s", strerror(errno));
    free(http);
    return NULL;
}

void cli_http_stop(cli_http *http) {
    mhd.stop_daemon(http->daemon);
    free(http);
}
