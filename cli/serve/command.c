#include "commands.h"
#include "common/text.h"
#include "core/interrupt.h"
#include "serve/address.h"
#include "serve/devices.h"
#include "serve/http.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    cli_address address;
    double interval;
    double idle_seconds;
    bool with_dcgm;
    const char *dcgm_host_label;
} serve_request;

static const char *parse_interval(const char *text, void *target) {
    double *seconds = target;
    bool fits = !cli_parse_duration(text, seconds) && *seconds >= 0.2 && *seconds <= 2;
    return fits ? NULL : "a time from 200ms to 2s";
}

static const char *parse_idle_timeout(const char *text, void *target) {
    const char *expected = cli_parse_duration(text, target);
    return expected || *(double *)target >= 1 ? expected : "a duration from 1s";
}

static const char *parse_host_label(const char *text, void *target) {
    *(const char **)target = text;
    return strcmp(text, "Hostname") == 0 || strcmp(text, "hostname") == 0 ? NULL
                                                                          : "Hostname or hostname";
}

/* Takes over the socket. It listens only once the counters run, so no scrape sees them stand. */
static int serve_site(const serve_request *request, cli_site *site, int bound) {
    while (!cli_collector_is_ready(site->collector) && !cli_was_interrupted())
        cli_collector_advance(site->collector);
    cli_http *http = cli_http_start(bound, (int)ceil(request->idle_seconds), site);
    if (!http)
        return CLI_EXIT_FAILURE;
    char *address = cli_address_text(&request->address);
    cli_note("serving %zu device%s at http://%s/metrics", site->count, site->count == 1 ? "" : "s",
             address);
    free(address);
    while (!cli_was_interrupted())
        cli_collector_advance(site->collector);
    cli_http_stop(http);
    return CLI_EXIT_OK;
}

/* NVIDIA's tools number the boards by PCI address. */
static size_t nvidia_index(const erg_device_identity *own) {
    cli_devices gpus;
    cli_devices_list(ERG_DEVICES_MEASURABLE_GPUS, &gpus);
    size_t index = 0;
    for (size_t i = 0; i < gpus.count; i++) {
        erg_device_identity other = cli_identity_of(gpus.items[i]);
        index += other.vendor == ERG_VENDOR_NVIDIA && strcmp(other.pci, own->pci) < 0;
    }
    cli_devices_free(&gpus);
    return index;
}

static int serve_devices(serve_request *request, const cli_devices *served) {
    int bound = cli_address_bind(&request->address);
    if (bound < 0)
        return CLI_EXIT_FAILURE;
    cli_collector *collector = cli_collector_start(served->items, served->count, request->interval);
    if (!collector) {
        close(bound);
        return CLI_EXIT_FAILURE;
    }
    metric_labels *labels = xresize(NULL, served->count, sizeof *labels);
    for (size_t i = 0; i < served->count; i++) {
        erg_device_identity identity = cli_identity_of(served->items[i]);
        const char *host_label = request->dcgm_host_label;
        labels[i] =
            metric_labels_of(&identity, host_label, host_label ? nvidia_index(&identity) : 0);
    }
    int status = serve_site(request, &(cli_site){collector, labels, served->count}, bound);
    for (size_t i = 0; i < served->count; i++)
        metric_labels_free(&labels[i]);
    free(labels);
    cli_collector_destroy(collector);
    return status;
}

static int run(int argc, char **argv) {
    serve_request request = {.address = {"127.0.0.1", 9477}, .interval = 2, .idle_seconds = 10};
    const cli_option options[] = {
        {"listen", 0, "[HOST:]PORT", "where to listen (default: 127.0.0.1:9477); port 0 picks one",
         cli_parse_address, &request.address},
        {"dcgm", 0, NULL, "add dcgm-exporter's names and labels for NVIDIA GPUs", cli_parse_flag,
         &request.with_dcgm},
        {"dcgm-host-label", 0, "LABEL Hostname hostname",
         "--dcgm, with the host as Hostname (default) or hostname", parse_host_label,
         &request.dcgm_host_label},
        {"interval", 'i', "TIME", "between looks at a sensor, from 200ms to 2s (default: 2s)",
         parse_interval, &request.interval},
        {"idle-timeout", 0, "TIME", "close a connection that is silent for so long (default: 10s)",
         parse_idle_timeout, &request.idle_seconds},
        {0}};
    cli_arguments arguments = cli_parse_arguments(&cli_serve_command, options, argc, argv);
    if (arguments.operand_count)
        return cli_usage_error("unexpected '%s'; an address goes after --listen",
                               arguments.operands[0]);
    if (arguments.output || arguments.format != FORMAT_TEXT)
        return cli_usage_error("serve writes no result, so it takes neither -o nor a format");
    if (request.with_dcgm && !request.dcgm_host_label)
        request.dcgm_host_label = "Hostname";
    cli_catch_interrupts();
    signal(SIGPIPE, SIG_IGN);
    cli_devices served = {0};
    int status = cli_http_load();
    if (status == CLI_EXIT_OK)
        status = cli_served_find(&served, arguments.device);
    if (status == CLI_EXIT_OK)
        status = serve_devices(&request, &served);
    cli_devices_free(&served);
    return status;
}

const cli_command cli_serve_command = {
    .name = "serve",
    .summary = "energy and power as metrics for Prometheus",
    .usage = "[OPTIONS]",
    .details =
        "Serves the energy, power and state of every GPU and processor at /metrics, and\n"
        "its own health at /healthz, until it is interrupted. It has neither TLS nor\n"
        "passwords, and only this machine can reach it unless --listen names another host.\n",
    .refuses_output = true,
    .run = run,
};
