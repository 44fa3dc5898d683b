/* The caller's problem: checked, named, and put into the workers' words. */
#include "base/error.h"
#include "base/hash.h"
#include "base/sized.h"
#include "base/text.h"
#include "measure/tuner/search.h"
#include "model/tuning/expression.h"
#include "runtime/program_source.h"

#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

bool ergi_search_has_source_text(const ergi_search *search) {
    erg_language language = search->source.language;
    return language == ERG_LANGUAGE_CUDA || language == ERG_LANGUAGE_OPENCL_C;
}

bool ergi_search_is_pending(const ergi_search *search, size_t index) {
    return index % (size_t)search->options.shard_count == (size_t)search->options.shard &&
           search->tuning->entries[index].outcome == ERG_TUNE_OUTCOME_NOT_RUN;
}

size_t ergi_search_count_pending(const ergi_search *search) {
    size_t count = 0;
    for (size_t i = 0; i < search->race.count; i++)
        count += ergi_search_is_pending(search, i);
    return count;
}

static erg_status check_argument(const erg_tune_argument *argument, size_t index) {
    if ((unsigned)argument->role > ERG_TUNE_ROLE_TOTAL)
        return ERGI_INVALID("argument %zu has no known role", index);
    if (argument->role == ERG_TUNE_ROLE_LOCAL)
        return ERG_OK;
    if (argument->bytes == 0 || (!argument->data && argument->role != ERG_TUNE_ROLE_OUTPUT))
        return ERGI_INVALID("argument %zu has no data", index);
    size_t step = argument->element_bytes;
    bool is_type = step == 2 || step == 4 || step == 8 || (step == 1 && !argument->is_floating);
    if (argument->role != ERG_TUNE_ROLE_SCALAR && (!is_type || argument->bytes % step))
        return ERGI_INVALID("argument %zu must hold whole elements of 1, 2, 4 or 8 bytes", index);
    return ERG_OK;
}

static erg_status read_source(ergi_search *search) {
    erg_program_source *source = &search->source;
    ERGI_TRY(ergi_program_source_read(source, search->problem.source));
    return source->code_bytes ? ERG_OK : ERGI_INVALID("%s is empty", source->name);
}

/* A container may be allowed less time than its processors could give. */
static int usable_processors(void) {
    cpu_set_t set;
    long count = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
    char limit[64] = "", *rest;
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (file) {
        limit[fread(limit, 1, sizeof limit - 1, file)] = '\0';
        fclose(file);
    }
    long quota = strtol(limit, &rest, 10), period = strtol(rest, NULL, 10);
    return (int)(quota > 0 && period > 0 && quota / period < count ? quota / period : count);
}

static erg_status read_options(erg_tune_options *ours, const erg_tune_options *options) {
    ERGI_TRY(ergi_course_read_options(ours, options));
    if (ours->jobs < 0 || ours->jobs > ERGI_MOST_JOBS)
        return ERGI_INVALID("a search can have 1 to %d jobs", ERGI_MOST_JOBS);
    ours->shard_count += ours->shard_count == 0;
    if (ours->shard < 0 || ours->shard >= ours->shard_count)
        return ERGI_INVALID("there is no shard %d of %d: they count from 0", ours->shard,
                            ours->shard_count);
    ours->timeout_seconds = ours->timeout_seconds > 0 ? ours->timeout_seconds : 30;
    int processors = usable_processors();
    if (!ours->jobs)
        ours->jobs = (int)fmax(1, fmin(processors - (processors > 2), 32));
    return ERG_OK;
}

erg_status ergi_search_read_problem(ergi_search *search, const erg_tune_problem *problem,
                                    const erg_tune_options *options) {
    ERGI_TRY(ERGI_SIZED_CHECK(problem));
    ERGI_TRY(ERGI_SIZED_READ(&search->problem, problem));
    problem = &search->problem;
    ERGI_TRY(read_source(search));
    if (!(problem->relative_tolerance >= 0 && problem->absolute_tolerance >= 0))
        return ERGI_INVALID("a tolerance cannot be negative");
    if (problem->argument_count > ERGI_MOST_ARGUMENTS)
        return ERGI_INVALID("a kernel has at most %d arguments", ERGI_MOST_ARGUMENTS);
    for (size_t i = 0; problem->arguments && i < problem->argument_count; i++)
        ERGI_TRY(check_argument(&problem->arguments[i], i));
    for (size_t i = 0; i < problem->constant_count; i++)
        if (!problem->constants || !problem->constants[i].name || !problem->constants[i].data)
            return ERGI_INVALID("constant %zu has no name, or no data", i);
    return read_options(&search->options, options);
}

/* A word at a time, since buffers are large. */
static void mix(uint64_t *hash, const void *data, size_t bytes) {
    *hash = ergi_hash(*hash, &bytes, sizeof bytes);
    const char *next = data;
    for (uint64_t word; bytes >= sizeof word; next += sizeof word, bytes -= sizeof word) {
        memcpy(&word, next, sizeof word);
        *hash = (*hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        *hash ^= *hash >> 32;
    }
    *hash = ergi_hash(*hash, next, bytes);
}

static void mix_text(uint64_t *hash, const char *text) {
    mix(hash, text, text ? strlen(text) : 0);
}

/* A problem without any of these keeps the name that its stored files have. */
static void mix_optional_parts(uint64_t *hash, const erg_tune_problem *problem) {
    for (size_t i = 0; problem->argument_types && i < problem->argument_count; i++)
        if (problem->argument_types[i] == ERG_TYPE_BF16)
            mix(hash, &i, sizeof i);
    for (size_t i = 0; i < problem->constant_count; i++) {
        mix_text(hash, problem->constants[i].name);
        mix(hash, problem->constants[i].data, problem->constants[i].bytes);
    }
    for (size_t i = 0; problem->parameter_words && i < problem->parameter_count; i++)
        for (size_t j = 0; problem->parameter_words[i] && j < problem->parameters[i].value_count;
             j++)
            mix_text(hash, problem->parameter_words[i][j]);
}

erg_status ergi_search_name(ergi_search *search) {
    const erg_tune_problem *problem = &search->problem;
    const ergi_space *space = &search->tuning->space;
    uint64_t hash = ERGI_HASH_START;
    mix_text(&hash, search->target.name);
    mix_text(&hash, problem->kernel);
    mix(&hash, search->source.code, search->source.code_bytes);
    for (size_t i = 0; i < search->source.option_count; i++)
        mix_text(&hash, search->source.options[i]);
    mix(&hash, (double[]){problem->relative_tolerance, problem->absolute_tolerance},
        2 * sizeof(double));
    for (size_t i = 0; i < problem->argument_count; i++) {
        const erg_tune_argument *argument = &problem->arguments[i];
        uint64_t form[] = {argument->role, argument->is_floating, argument->element_bytes,
                           argument->bytes};
        mix(&hash, form, sizeof form);
        if (argument->role != ERG_TUNE_ROLE_OUTPUT && argument->role != ERG_TUNE_ROLE_LOCAL)
            mix(&hash, argument->data, argument->bytes);
    }
    for (size_t i = 0; i < problem->parameter_count; i++)
        mix_text(&hash, problem->parameters[i].name);
    mix(&hash, space->values.items, space->values.count * sizeof(int64_t));
    for (size_t i = 0; i < space->shapes.count; i++) {
        const ergi_launch_shape *shape = &space->shapes.items[i];
        mix(&hash, &shape->range, sizeof shape->range);
        mix(&hash, shape->local_bytes, sizeof shape->local_bytes);
        mix(&hash, &shape->may_be_reference, sizeof shape->may_be_reference);
    }
    mix_optional_parts(&hash, problem);
    search->name = hash;
    if (ergi_search_has_source_text(search))
        ERGI_TRY(ergi_headers_find(problem, &search->source, &search->headers));
    for (size_t i = 0; i < search->headers.count; i++)
        mix(&hash, &search->headers.items[i].hash, sizeof hash);
    snprintf(search->tuning->summary.search_id, ERG_ID_SIZE, "%016" PRIx64, hash);
    return ERG_OK;
}

void ergi_search_send_source(const ergi_search *search, ergi_process *process) {
    const erg_program_source *source = &search->source;
    ergi_request request = {
        .kind = ERGI_REQUEST_SOURCE,
        .language = source->language,
        .skip_cache = source->skip_cache,
        .tolerance = {search->problem.relative_tolerance, search->problem.absolute_tolerance}};
    ergi_payload payload = {{(void *)source->name, strlen(source->name)},
                            {(void *)source->code, source->code_bytes}};
    ergi_process_ask(process, &request, &payload, ERGI_COMPILE_TIMEOUT_SECONDS);
}

static bool has_name(const char *text, const char *end, const char *name) {
    for (size_t length; text < end; text += length ? length : 1) {
        length = ergi_identifier_length(text);
        if (length == strlen(name) && ergi_starts_with(text, name))
            return true;
    }
    return false;
}

/* Such a parameter gets no macro, which would wreck `template <int TILE>`. */
static bool is_template_parameter(const ergi_search *search, const char *name) {
    const char *kernel = search->problem.kernel, *code = search->source.code;
    if (!kernel || !has_name(kernel, kernel + strlen(kernel), name))
        return false;
    for (const char *end = code + search->source.code_bytes;
         (code = memmem(code, (size_t)(end - code), "template", strlen("template")));) {
        code += strlen("template");
        const char *close = memchr(code, '>', (size_t)(end - code));
        if (close && code[strspn(code, " \t\r\n")] == '<' && has_name(code, close, name))
            return true;
    }
    return false;
}

static void write_kernel_name(const erg_tune_problem *problem, const int64_t *values,
                              ergi_text *text) {
    const char *name = problem->kernel ? problem->kernel : "", *arguments = strchrnul(name, '<');
    for (size_t length; *name; name += length) {
        length = ergi_identifier_length(name) ? ergi_identifier_length(name) : 1;
        size_t i = name > arguments ? 0 : problem->parameter_count;
        while (i < problem->parameter_count &&
               !has_name(name, name + length, problem->parameters[i].name))
            i++;
        if (i < problem->parameter_count)
            ergi_space_write_value(problem, i, values[i], text);
        else
            ergi_text_add(text, "%.*s", (int)length, name);
    }
    ergi_text_add(text, "%c", 0);
}

static void write_macro(const ergi_search *search, size_t parameter, int64_t value,
                        ergi_text *text) {
    const char *const *const *words = search->problem.parameter_words;
    /* OpenCL takes all options as one string. */
    bool needs_quotes = search->source.language == ERG_LANGUAGE_OPENCL_C && words &&
                        words[parameter] && strchr(words[parameter][value], ' ');
    const char *quote = needs_quotes ? "\"" : "";
    ergi_text_add(text, "-D%s=%s", search->problem.parameters[parameter].name, quote);
    ergi_space_write_value(&search->problem, parameter, value, text);
    ergi_text_add(text, "%s%c", quote, 0);
}

static void write_options(const ergi_search *search, size_t index, ergi_text *text) {
    const int64_t *values = ergi_space_values(&search->tuning->space, index);
    write_kernel_name(&search->problem, values, text);
    for (size_t i = 0; ergi_search_has_source_text(search) && i < search->problem.parameter_count;
         i++)
        if (!is_template_parameter(search, search->problem.parameters[i].name))
            write_macro(search, i, values[i], text);
    for (size_t i = 0; i < search->source.option_count; i++)
        ergi_text_add(text, "%s%c", search->source.options[i], 0);
}

erg_status ergi_search_options(const ergi_search *search, size_t index, ergi_binary *text) {
    ergi_text measured = ergi_text_start(NULL, 0);
    write_options(search, index, &measured);
    *text = (ergi_binary){malloc(measured.length + 1), measured.length};
    if (!text->data)
        return ERGI_OUT_OF_MEMORY();
    ergi_text written = ergi_text_start(text->data, measured.length + 1);
    write_options(search, index, &written);
    return ERG_OK;
}
