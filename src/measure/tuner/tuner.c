#include "base/error.h"
#include "base/sized.h"
#include "measure/tuner/search.h"

#include <gpuerg_private.h>

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static erg_status list(erg_tuning *tuning, const erg_tune_problem *problem) {
    ERGI_TRY(ergi_space_build(&tuning->space, problem));
    size_t count = tuning->space.shapes.count;
    tuning->entries = calloc(count, sizeof *tuning->entries);
    tuning->messages = calloc(count, sizeof *tuning->messages);
    if (!tuning->entries || !tuning->messages)
        return ERGI_OUT_OF_MEMORY();
    for (size_t i = 0; i < count; i++)
        tuning->entries[i] = ergi_race_blank_entry();
    tuning->summary = (erg_tune_summary){.configuration_count = count, .reference = -1};
    return ERG_OK;
}

erg_status erg_tune_list(const erg_tune_problem *problem, erg_tuning **tuning) {
    ERGI_REQUIRE(problem);
    ERGI_REQUIRE(tuning);
    erg_tuning *self = calloc(1, sizeof *self);
    erg_status status = self ? list(self, problem) : ERGI_OUT_OF_MEMORY();
    *tuning = status == ERG_OK ? self : NULL;
    if (!*tuning) {
        erg_tuning_destroy(self);
        return status;
    }
    while (!self->space.shapes.items[++self->summary.reference].may_be_reference)
        continue;
    return ERG_OK;
}

static erg_status begin(ergi_search *search, erg_device *device, const erg_tune_problem *problem,
                        const erg_tune_options *options) {
    erg_tuning *tuning = search->tuning;
    search->identity = ERG_INIT(erg_device_identity);
    ERGI_TRY(erg_device_get_identity(device, &search->identity));
    ERGI_TRY(ergi_search_read_problem(search, problem, options));
    search->deadline =
        search->options.max_seconds > 0 ? erg_now() + search->options.max_seconds : INFINITY;
    ERGI_TRY(list(tuning, &search->problem));
    size_t count = tuning->space.shapes.count;
    search->builds = calloc(count, sizeof *search->builds);
    if (!search->builds)
        return ERGI_OUT_OF_MEMORY();
    search->race = (ergi_race){.objective = search->options.objective,
                               .slowdown = search->options.slowdown,
                               .entries = tuning->entries,
                               .count = count,
                               .levels = tuning->space.levels.items,
                               .parameter_count = tuning->space.parameter_count};
    return ERG_OK;
}

static erg_status conclude(ergi_search *search, bool is_complete) {
    erg_tune_summary *summary = &search->tuning->summary;
    ergi_race *race = &search->race;
    summary->is_complete = is_complete;
    summary->least_watts = ergi_race_least_watts(race);
    summary->untried_count = ergi_search_count_pending(search);
    summary->objective = race->objective;
    ERGI_TRY(erg_tune_rank(race->objective, race->slowdown, race->entries, race->count,
                           &summary->winner));
    if (summary->winner >= 0 || race->objective == ERG_TUNE_OBJECTIVE_TIME)
        return ERG_OK;
    /* The sensor gave nothing, or the search ended before it was read. */
    ERGI_TRY(
        erg_tune_rank(ERG_TUNE_OBJECTIVE_TIME, 0, race->entries, race->count, &summary->winner));
    summary->objective = summary->winner >= 0 ? ERG_TUNE_OBJECTIVE_TIME : race->objective;
    return ERG_OK;
}

static void end(ergi_search *search) {
    ergi_compilers_end(search);
    ergi_process_end(&search->runner);
    if (search->journal >= 0)
        close(search->journal);
    for (size_t i = 0; i < search->race.count; i++)
        free(search->builds[i].binary.data);
    free(search->builds);
    free(search->backlog.items);
    ergi_guide_destroy(search->guide);
    ergi_headers_free(&search->headers);
}

erg_status erg_tune(erg_device *device, const erg_tune_problem *problem,
                    const erg_tune_options *options, erg_tuning **tuning) {
    ERGI_REQUIRE(tuning);
    *tuning = NULL;
    ergi_search search = {.journal = -1, .tuning = calloc(1, sizeof(erg_tuning))};
    if (!search.tuning)
        return ERGI_OUT_OF_MEMORY();
    erg_status status = begin(&search, device, problem, options);
    if (status == ERG_OK)
        status = ergi_search_run(&search);
    /* Before the search has its name, there is nothing to show. */
    if (status == ERG_OK || (status == ERG_ERROR_CANCELLED && search.may_compile))
        status = conclude(&search, status == ERG_OK || erg_now() >= search.deadline);
    end(&search);
    if (status == ERG_OK)
        *tuning = search.tuning;
    else
        erg_tuning_destroy(search.tuning);
    return status;
}

void erg_tuning_destroy(erg_tuning *tuning) {
    if (!tuning)
        return;
    for (size_t i = 0; tuning->messages && i < tuning->space.shapes.count; i++)
        free(tuning->messages[i]);
    free(tuning->messages);
    free(tuning->entries);
    ergi_space_free(&tuning->space);
    free(tuning);
}

erg_status erg_tuning_get_summary(const erg_tuning *tuning, erg_tune_summary *summary) {
    ERGI_REQUIRE(tuning);
    return ERGI_SIZED_WRITE(summary, &tuning->summary);
}

erg_status erg_tuning_get_configuration(const erg_tuning *tuning, size_t index,
                                        erg_tune_configuration *configuration) {
    ERGI_REQUIRE(tuning);
    if (index >= tuning->space.shapes.count)
        return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "there is no configuration %zu, only %zu",
                         index, tuning->space.shapes.count);
    erg_tune_configuration ours = {.values = ergi_space_values(&tuning->space, index),
                                   .message =
                                       tuning->messages[index] ? tuning->messages[index] : "",
                                   .range = tuning->space.shapes.items[index].range,
                                   .entry = tuning->entries[index]};
    return ERGI_SIZED_WRITE(configuration, &ours);
}
