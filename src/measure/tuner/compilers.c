/* Compilers are processes: threads partly queue inside NVRTC, and would share its crash. */
#include "base/error.h"
#include "measure/tuner/search.h"

#include <stdlib.h>
#include <string.h>

/* Beyond this, the running worker fetches binaries from the cache instead. */
enum { MOST_BINARY_BYTES = 256 << 20 };
/* An OpenCL compiler holds a context, which takes memory on a GPU. */
enum { MOST_CONTEXTS = 4 };

static erg_status start(ergi_search *search, ergi_process *process) {
    ERGI_TRY(ergi_process_start(process));
    ergi_search_send_source(search, process);
    char *id = search->identity.unique_id;
    ergi_process_ask(process, &(ergi_request){.kind = ERGI_REQUEST_TARGET},
                     &(ergi_payload){{id, strlen(id)}, {&search->target, sizeof search->target}},
                     ERGI_COMPILE_TIMEOUT_SECONDS);
    return ERG_OK;
}

size_t ergi_compilers_backlog(ergi_search *search, int64_t *ready) {
    size_t kept = 0;
    *ready = -1;
    for (size_t i = 0; i < search->backlog.count; i++) {
        size_t index = search->backlog.items[i];
        if (!ergi_search_is_pending(search, index))
            continue;
        search->backlog.items[kept++] = index;
        if (*ready < 0 && search->builds[index].is_compiled)
            *ready = (int64_t)index;
    }
    return search->backlog.count = kept;
}

/* A guide's choice is only as good as the results before it, so few are made ahead. Where kernels
 * run on the processor, compiling and timing take turns. */
static bool guide_must_wait(ergi_search *search, int jobs) {
    int64_t ready;
    return ergi_compilers_backlog(search, &ready) > (size_t)jobs ||
           (search->target.runs_on_host && (ready >= 0 || search->runner.awaited));
}

/* -1 for none, at least for now. */
static int64_t choose(ergi_search *search, int jobs) {
    if (search->trials_left == 0 || (search->guide && guide_must_wait(search, jobs)))
        return -1;
    size_t *next = &search->next_in_order;
    while (*next < search->race.count && !ergi_search_is_pending(search, *next))
        ++*next;
    int64_t index = search->guide                ? ergi_guide_next(search->guide)
                    : *next < search->race.count ? (int64_t)(*next)++
                                                 : -1;
    search->trials_left = index < 0 ? 0 : search->trials_left - 1;
    return index;
}

static erg_status hand_out(ergi_search *search, ergi_compiler *compiler, int jobs) {
    for (int64_t index; !compiler->process.awaited && (index = choose(search, jobs)) >= 0;) {
        if (!ERGI_PUSH(&search->backlog, (size_t)index))
            return ERGI_OUT_OF_MEMORY();
        if (!ergi_search_has_source_text(search)) {
            search->builds[index].is_compiled = true;
            continue;
        }
        if (!compiler->process.pid)
            ERGI_TRY(start(search, &compiler->process));
        compiler->configuration = (size_t)index;
        ergi_payload payload = {0};
        ERGI_TRY(ergi_search_options(search, compiler->configuration, &payload.text));
        ergi_process_ask(&compiler->process, &(ergi_request){.kind = ERGI_REQUEST_COMPILE},
                         &payload, ERGI_COMPILE_TIMEOUT_SECONDS);
        ergi_payload_free(&payload);
    }
    return ERG_OK;
}

static erg_status collect(ergi_search *search, ergi_compiler *compiler) {
    bool is_starting = compiler->process.awaited > 1;
    ergi_reply reply;
    ergi_binary binary;
    erg_status status = ergi_process_take(&compiler->process, &reply, &binary);
    ergi_build *build = &search->builds[compiler->configuration];
    if (binary.size && search->binary_bytes + binary.size <= MOST_BINARY_BYTES) {
        build->binary = binary;
        search->binary_bytes += binary.size;
    } else {
        free(binary.data);
    }
    ERGI_TRY(status);
    build->is_compiled = !is_starting;
    if (reply.outcome == ERG_TUNE_OUTCOME_VALID)
        return ERG_OK;
    if (is_starting)
        return ERGI_FAIL(ERG_ERROR_IO, "a compiler did not start: %s", erg_last_error());
    return ergi_journal_add_failure(search, compiler->configuration,
                                    ERG_TUNE_OUTCOME_COMPILE_FAILED, erg_last_error());
}

erg_status ergi_compilers_serve(ergi_search *search) {
    int jobs = search->may_compile ? search->options.jobs : 0;
    if (search->source.language != ERG_LANGUAGE_CUDA && !search->target.runs_on_host)
        jobs = jobs < MOST_CONTEXTS ? jobs : MOST_CONTEXTS;
    for (ergi_compiler *compiler = search->compilers; compiler < search->compilers + jobs;
         compiler++) {
        while (ergi_process_is_due(&compiler->process))
            ERGI_TRY(collect(search, compiler));
        ERGI_TRY(hand_out(search, compiler, jobs));
    }
    return ERG_OK;
}

bool ergi_compilers_are_busy(const ergi_search *search) {
    for (int i = 0; i < search->options.jobs; i++)
        if (search->compilers[i].process.awaited)
            return true;
    return false;
}

void ergi_compilers_end(ergi_search *search) {
    search->trials_left = 0;
    for (int i = 0; i < ERGI_MOST_JOBS; i++)
        ergi_process_end(&search->compilers[i].process);
}
