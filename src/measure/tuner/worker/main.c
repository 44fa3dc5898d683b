#include "base/error.h"
#include "base/helper.h"
#include "measure/tuner/worker/worker.h"

#include <gpuerg/power.h>

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* Crashes are expected here, and neither a kernel nor a compiler may write into the results. The
 * signals that stop a job stay blocked: the search decides what they mean. */
static void keep_to_itself(void) {
    prctl(PR_SET_NAME, "gpuerg-tune");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    fcntl(ERGI_HELPER_DESCRIPTOR, F_SETFD, FD_CLOEXEC);
    int nowhere = open("/dev/null", O_RDWR);
    for (int stream = STDIN_FILENO; nowhere >= 0 && stream <= STDERR_FILENO; stream++)
        dup2(nowhere, stream);
    const int stopping[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGTSTP};
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t i = 0; i < ERGI_COUNT_OF(stopping); i++)
        sigaddset(&blocked, stopping[i]);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
}

static void take_source(ergi_worker *worker, const ergi_request *request, ergi_payload *payload) {
    worker->source = (erg_program_source){.size = sizeof worker->source,
                                          .language = request->language,
                                          .code = payload->data.data,
                                          .code_bytes = payload->data.size,
                                          .name = payload->text.data,
                                          .skip_cache = request->skip_cache};
    worker->tolerance = request->tolerance;
    *payload = (ergi_payload){0};
}

static erg_status become_compiler(ergi_worker *worker, const ergi_payload *payload) {
    /* The worker that feeds the device comes first. */
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 10);
    memcpy(&worker->target, payload->data.data, sizeof worker->target);
    /* NVRTC needs no context, which would cost time and the device's memory. */
    return worker->source.language == ERG_LANGUAGE_CUDA
               ? ERG_OK
               : ergi_worker_open(worker, payload->text.data);
}

static erg_status serve_configuration(ergi_worker *worker, const ergi_request *request,
                                      const ergi_payload *payload, ergi_reply *reply,
                                      ergi_binary *binary) {
    const char **options = calloc(payload->text.size + 1, sizeof *options);
    if (!options)
        return ERGI_OUT_OF_MEMORY();
    erg_program_source source = worker->source;
    source.options = options;
    const char *text = payload->text.data;
    source.kernels = &text;
    source.kernel_count = payload->text.size && *text;
    for (size_t at = strlen(text) + 1; at < payload->text.size; at += strlen(text + at) + 1)
        options[source.option_count++] = text + at;
    erg_status status = ERG_OK;
    if (request->kind == ERGI_REQUEST_COMPILE)
        status = ergi_worker_compile(worker, &source, binary);
    else
        ergi_worker_try(worker, request, &source, &payload->data, reply);
    free(options);
    if (status == ERG_ERROR_COMPILE)
        reply->outcome = ERG_TUNE_OUTCOME_COMPILE_FAILED;
    return status == ERG_ERROR_COMPILE ? ERG_OK : status;
}

static erg_status serve(ergi_worker *worker, const ergi_request *request, ergi_payload *payload,
                        ergi_reply *reply, ergi_binary *data) {
    void *contents = payload->data.data;
    switch (request->kind) {
    case ERGI_REQUEST_SOURCE: take_source(worker, request, payload); return ERG_OK;
    case ERGI_REQUEST_DEVICE:
        *data = (ergi_binary){&worker->target, sizeof worker->target};
        ERGI_TRY(ergi_worker_open(worker, payload->text.data));
        return ergi_worker_describe_target(worker);
    case ERGI_REQUEST_TARGET: return become_compiler(worker, payload);
    case ERGI_REQUEST_ARGUMENT:
        payload->data.data = NULL;
        return ergi_worker_add_argument(worker, request, contents);
    case ERGI_REQUEST_CONSTANT: {
        erg_tune_constant constant = {payload->text.data, contents, payload->data.size};
        *payload = (ergi_payload){0};
        return ERGI_PUSH(&worker->constants, constant) ? ERG_OK : ERGI_OUT_OF_MEMORY();
    }
    case ERGI_REQUEST_IDLE:
        if (erg_device_idle_power(worker->device, &reply->figures.joules) != ERG_OK)
            reply->figures.joules = NAN;
        return ERG_OK;
    case ERGI_REQUEST_LOAD: ERGI_TRY(ergi_worker_prepare_buffers(worker)); break;
    default: break;
    }
    return serve_configuration(worker, request, payload, reply, data);
}

int main(void) {
    keep_to_itself();
    static ergi_worker worker;
    ergi_request request;
    ergi_payload payload;
    while (ergi_message_receive(ERGI_HELPER_DESCRIPTOR, &request, sizeof request, &payload) ==
           ERG_OK) {
        ergi_reply reply = {.outcome = ERG_TUNE_OUTCOME_VALID, .figures = {NAN, NAN, NAN, NAN}};
        ergi_payload answer = {0};
        reply.status = serve(&worker, &request, &payload, &reply, &answer.data);
        if (reply.status != ERG_OK || reply.outcome != ERG_TUNE_OUTCOME_VALID)
            answer.text = (ergi_binary){(void *)erg_last_error(), strlen(erg_last_error())};
        if (ergi_message_send(ERGI_HELPER_DESCRIPTOR, &reply, sizeof reply, &answer) != ERG_OK)
            break;
        if (request.kind == ERGI_REQUEST_COMPILE)
            free(answer.data.data);
        ergi_payload_free(&payload);
    }
    _exit(0);
}
