/* A search while it runs, and the parts that share it. One thread does it all: while it waits for
 * the worker that runs kernels, it keeps the compilers fed. */
#ifndef ERGI_MEASURE_TUNER_SEARCH_H
#define ERGI_MEASURE_TUNER_SEARCH_H

#include "measure/tuner/course.h"
#include "measure/tuner/headers.h"
#include "measure/tuner/process.h"
#include "model/tuning/guide.h"

enum { ERGI_MOST_JOBS = 64, ERGI_COMPILE_TIMEOUT_SECONDS = 300 };

struct erg_tuning {
    ergi_space space;
    erg_tune_entry *entries;
    char **messages;
    erg_tune_summary summary;
};

typedef struct {
    bool is_compiled;
    ergi_binary binary; /* empty where the running worker has to build it, or fetch it */
} ergi_build;

typedef struct {
    ergi_process process;
    size_t configuration;
} ergi_compiler;

typedef struct {
    erg_tune_problem problem;
    erg_program_source source;
    erg_tune_options options;
    erg_device_identity identity;
    erg_tuning *tuning;
    ergi_race race;
    ergi_guide *guide; /* NULL where all are tried, in their order */
    double deadline;
    ergi_tune_target target;
    ergi_headers headers;
    uint64_t name; /* of all but the headers, which the resume file lists by themselves */

    ergi_process runner;
    ergi_compiler compilers[ERGI_MOST_JOBS];
    bool may_compile; /* the target is known, and the resume file has been read */
    size_t trials_left;
    size_t next_in_order;
    ERGI_ARRAY(size_t) backlog; /* chosen, and perhaps not timed yet */
    ergi_build *builds;
    size_t binary_bytes;
    int journal; /* a descriptor, or -1 */

    ergi_course course;
    double next_progress;
} ergi_search;

/* problem.c */
erg_status ergi_search_read_problem(ergi_search *search, const erg_tune_problem *problem,
                                    const erg_tune_options *options);
erg_status ergi_search_name(ergi_search *search);
bool ergi_search_has_source_text(const ergi_search *search);

/* Whether it is in this shard, and yet to be timed. */
bool ergi_search_is_pending(const ergi_search *search, size_t index);
size_t ergi_search_count_pending(const ergi_search *search);
void ergi_search_send_source(const ergi_search *search, ergi_process *process);

/* The kernel's name and the compiler's options, as a request's text. From malloc(). */
erg_status ergi_search_options(const ergi_search *search, size_t index, ergi_binary *text);

/* compilers.c. The first takes what is finished, and hands out more. */
erg_status ergi_compilers_serve(ergi_search *search);
bool ergi_compilers_are_busy(const ergi_search *search);
void ergi_compilers_end(ergi_search *search);

/* How many were chosen and are yet to be timed. *ready is one that is compiled, or -1. */
size_t ergi_compilers_backlog(ergi_search *search, int64_t *ready);

/* runner.c. The first waits a moment for any worker; ERG_ERROR_CANCELLED if the user says so,
 * or at the deadline. */
erg_status ergi_search_wait(ergi_search *search);
erg_status ergi_runner_open(ergi_search *search);
erg_status ergi_runner_prepare(ergi_search *search);

/* Records a failure of the configuration; its figures are left to the caller. */
erg_status ergi_runner_measure(ergi_search *search, size_t index, erg_tune_stage stage,
                               ergi_reply *reply);

/* journal.c. Results go to the entries, and to the resume file if there is one. */
erg_status ergi_journal_open(ergi_search *search);
erg_status ergi_journal_add_figures(ergi_search *search, size_t index, erg_tune_stage stage,
                                    erg_tune_figures figures);
erg_status ergi_journal_add_failure(ergi_search *search, size_t index, erg_tune_outcome outcome,
                                    const char *message);

/* A failure that a later run should not take over. */
erg_status ergi_journal_note_failure(ergi_search *search, size_t index, erg_tune_outcome outcome,
                                     const char *message);

/* stages.c */
erg_status ergi_search_run(ergi_search *search);

#endif
