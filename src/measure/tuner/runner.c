/* The worker that runs kernels, replaced whenever a configuration takes it down. */
#include "base/error.h"
#include "measure/tuner/search.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum { POLL_MILLISECONDS = 50, START_TIMEOUT_SECONDS = 120 };
/* All shards need the same reference, so each looks for it among the others' configurations too. */
enum { MOST_FAILED_REFERENCES = 64 };
/* After so many references without an effect, it is the arguments that are at fault. */
enum { MOST_IDLE_REFERENCES = 64 };

static const double progress_spacing = 0.1;
/* A measurement makes about this many launches at most, besides looping for a few seconds. */
static const double most_launches = 12, looping_seconds = 6;
/* Idle power falls a little as a board cools. */
static const double idle_margin = 0.9;

erg_status ergi_search_wait(ergi_search *search) {
    if (search->options.progress && erg_now() >= search->next_progress) {
        search->next_progress = erg_now() + progress_spacing;
        if (!search->options.progress(search->course.stage, search->course.done,
                                      search->course.total, search->options.user))
            return ERGI_FAIL(ERG_ERROR_CANCELLED, "the search was stopped");
    }
    if (erg_now() >= search->deadline)
        return ERGI_FAIL(ERG_ERROR_CANCELLED, "the time limit came before the search had begun");
    struct pollfd sockets[ERGI_MOST_JOBS + 1];
    nfds_t count = 0;
    for (int i = 0; i <= search->options.jobs; i++) {
        const ergi_process *process = i ? &search->compilers[i - 1].process : &search->runner;
        if (process->awaited)
            sockets[count++] = (struct pollfd){.fd = process->socket, .events = POLLIN};
    }
    if (count)
        poll(sockets, count, POLL_MILLISECONDS);
    return ergi_compilers_serve(search);
}

static erg_status await_reply(ergi_search *search, ergi_reply *reply, ergi_binary *data) {
    *data = (ergi_binary){0};
    do
        ERGI_TRY(ergi_search_wait(search));
    while (!ergi_process_is_due(&search->runner));
    return ergi_process_take(&search->runner, reply, data);
}

/* For a request that no configuration can be blamed for. It may fill in the target. */
static erg_status await_setup(ergi_search *search, ergi_reply *reply) {
    ergi_binary data;
    erg_status status = await_reply(search, reply, &data);
    if (status == ERG_OK && data.size == sizeof search->target)
        memcpy(&search->target, data.data, data.size);
    free(data.data);
    if (status == ERG_OK && reply->outcome != ERG_TUNE_OUTCOME_VALID)
        return ERGI_FAIL(ERG_ERROR_IO, "the tuner's worker did not start: %s", erg_last_error());
    return status;
}

static erg_status set_up(ergi_search *search, ergi_request request, ergi_payload payload,
                         ergi_reply *reply) {
    ergi_process_ask(&search->runner, &request, &payload, START_TIMEOUT_SECONDS);
    return await_setup(search, reply);
}

erg_status ergi_runner_open(ergi_search *search) {
    ergi_reply reply;
    ERGI_TRY(ergi_process_start(&search->runner));
    ergi_search_send_source(search, &search->runner);
    ERGI_TRY(await_setup(search, &reply));
    char *id = search->identity.unique_id;
    return set_up(search, (ergi_request){.kind = ERGI_REQUEST_DEVICE},
                  (ergi_payload){.text = {id, strlen(id)}}, &reply);
}

static erg_status send_arguments(ergi_search *search) {
    const erg_tune_problem *problem = &search->problem;
    ergi_reply reply;
    for (size_t i = 0; i < problem->argument_count; i++) {
        ergi_request request = {.kind = ERGI_REQUEST_ARGUMENT, .argument = problem->arguments[i]};
        erg_tune_argument *argument = &request.argument;
        ergi_payload payload = {0};
        if (argument->role != ERG_TUNE_ROLE_OUTPUT && argument->role != ERG_TUNE_ROLE_LOCAL)
            payload.data = (ergi_binary){(void *)argument->data, argument->bytes};
        argument->data = argument->bytes_expression = NULL;
        request.type = problem->argument_types ? problem->argument_types[i] : ERG_TYPE_UNKNOWN;
        ERGI_TRY(set_up(search, request, payload, &reply));
    }
    for (size_t i = 0; i < problem->constant_count; i++) {
        const erg_tune_constant *constant = &problem->constants[i];
        ergi_payload payload = {{(void *)constant->name, strlen(constant->name)},
                                {(void *)constant->data, constant->bytes}};
        ERGI_TRY(set_up(search, (ergi_request){.kind = ERGI_REQUEST_CONSTANT}, payload, &reply));
    }
    return ERG_OK;
}

static erg_status run(ergi_search *search, ergi_request request, ergi_reply *reply) {
    size_t index = request.configuration;
    request.shape = search->tuning->space.shapes.items[index];
    /* A binary may have lost the types that its source shows. */
    ergi_payload payload = {.data = request.is_reference ? (ergi_binary){0}
                                                         : search->builds[index].binary};
    ERGI_TRY(ergi_search_options(search, index, &payload.text));
    double timeout = search->options.timeout_seconds;
    const erg_tune_figures *latest = ergi_race_latest(&search->race.entries[index]);
    request.watts = latest->joules / latest->seconds;
    if (request.stage != ERG_TUNE_STAGE_TIMED)
        timeout += looping_seconds + most_launches * fmax(0, latest->seconds);
    /* Building must not use up the kernel's time. */
    ergi_request building = request;
    building.kind = ERGI_REQUEST_LOAD;
    ergi_process_ask(&search->runner, &building, &payload, ERGI_COMPILE_TIMEOUT_SECONDS);
    free(payload.text.data);
    ergi_binary unused;
    erg_status status = await_reply(search, reply, &unused);
    free(unused.data);
    if (status != ERG_OK || reply->outcome != ERG_TUNE_OUTCOME_VALID)
        return status;
    ergi_process_ask(&search->runner, &request, &(ergi_payload){0}, timeout);
    status = await_reply(search, reply, &unused);
    free(unused.data);
    return status;
}

static erg_status run_reference(ergi_search *search, size_t index, ergi_reply *reply) {
    if (!search->runner.pid) {
        ERGI_TRY(ergi_runner_open(search));
        ERGI_TRY(send_arguments(search));
    }
    return run(search,
               (ergi_request){
                   .kind = ERGI_REQUEST_REFERENCE, .is_reference = true, .configuration = index},
               reply);
}

/* The results that were resumed passed or failed against a reference that did nothing. */
static erg_status forget_checks(ergi_search *search) {
    for (size_t i = 0; i < search->race.count; i++) {
        erg_tune_entry *entry = &search->race.entries[i];
        if (entry->outcome != ERG_TUNE_OUTCOME_VALID &&
            entry->outcome != ERG_TUNE_OUTCOME_WRONG_OUTPUT)
            continue;
        entry->outcome = ERG_TUNE_OUTCOME_NOT_RUN;
        entry->stage = ERG_TUNE_STAGE_TIMED;
        free(search->tuning->messages[i]);
        search->tuning->messages[i] = NULL;
        search->builds[i].is_compiled = true;
        search->trials_left += !search->guide;
        if (!ERGI_PUSH(&search->backlog, i))
            return ERGI_OUT_OF_MEMORY();
    }
    return ERG_OK;
}

static erg_status try_as_reference(ergi_search *search, size_t index) {
    erg_tune_summary *summary = &search->tuning->summary;
    ergi_reply reply;
    ERGI_TRY(run_reference(search, index, &reply));
    if (reply.outcome != ERG_TUNE_OUTCOME_VALID)
        return ergi_journal_add_failure(search, index, reply.outcome, erg_last_error());
    memcpy(summary->zero_constants, reply.zero_constants, sizeof reply.zero_constants);
    summary->has_output = reply.has_output;
    if (reply.has_output || search->problem.allows_no_output) {
        summary->reference = (int64_t)index;
        return ERG_OK;
    }
    if (search->race.entries[index].outcome == ERG_TUNE_OUTCOME_VALID)
        ERGI_TRY(forget_checks(search));
    summary->idle_count++;
    return ergi_journal_note_failure(search, index, ERG_TUNE_OUTCOME_WRONG_OUTPUT,
                                     "it changed no buffer that is checked, beyond the tolerance, "
                                     "so it cannot be told from a kernel that does nothing");
}

/* A mistake in the problem fails every configuration, of which there may be 100,000. */
static bool is_out_of_trials(const ergi_search *search, size_t failures) {
    return search->guide && failures >= MOST_FAILED_REFERENCES && failures > search->trials_left;
}

static erg_status find_reference(ergi_search *search) {
    const erg_tuning *tuning = search->tuning;
    const char *last_failure = "";
    size_t failures = 0;
    for (size_t i = 0, tried = 0; i < search->race.count && tuning->summary.reference < 0 &&
                                  tuning->summary.idle_count < MOST_IDLE_REFERENCES;
         i++) {
        if (!tuning->space.shapes.items[i].may_be_reference)
            continue;
        if (search->options.shard_count > 1 && tried++ == MOST_FAILED_REFERENCES)
            return ERGI_FAIL(ERG_ERROR_LAUNCH,
                             "a shard tries %d configurations as its reference, and all failed: "
                             "name one that works as the reference. The last failure: %s",
                             MOST_FAILED_REFERENCES, last_failure);
        if (is_out_of_trials(search, failures))
            return ERGI_FAIL(ERG_ERROR_LAUNCH,
                             "the search's limit was reached after %zu failed as its reference: "
                             "mend the cause, or name one that works. The last failure: %s",
                             failures, last_failure);
        if (tuning->entries[i].outcome <= ERG_TUNE_OUTCOME_VALID) {
            ERGI_TRY(try_as_reference(search, i));
            failures++;
        }
        last_failure = tuning->messages[i] ? tuning->messages[i] : "";
    }
    return ERG_OK;
}

erg_status ergi_runner_prepare(ergi_search *search) {
    ergi_reply reply;
    ERGI_TRY(ergi_compilers_serve(search));
    ERGI_TRY(send_arguments(search));
    ERGI_TRY(set_up(search, (ergi_request){.kind = ERGI_REQUEST_IDLE}, (ergi_payload){0}, &reply));
    /* Beside compilers, a sensor that covers the processor shows no idle power. */
    if (!search->target.sensor_covers_host)
        search->race.least_watts = fmax(0, idle_margin * reply.figures.joules);
    return find_reference(search);
}

erg_status ergi_runner_measure(ergi_search *search, size_t index, erg_tune_stage stage,
                               ergi_reply *reply) {
    if (!search->runner.pid) {
        ERGI_TRY(run_reference(search, (size_t)search->tuning->summary.reference, reply));
        if (reply->outcome != ERG_TUNE_OUTCOME_VALID)
            return ERGI_FAIL(ERG_ERROR_LAUNCH,
                             "the reference configuration ran once, but not "
                             "again: %s",
                             erg_last_error());
    }
    ERGI_TRY(
        run(search,
            (ergi_request){.kind = ERGI_REQUEST_MEASURE, .configuration = index, .stage = stage},
            reply));
    if (reply->outcome == ERG_TUNE_OUTCOME_VALID)
        return ERG_OK;
    return ergi_journal_add_failure(search, index, reply->outcome, erg_last_error());
}
