#include "analysis/job/ranks.h"

#include "common/arena.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A recording may claim any number of ranks. */
enum { MOST_LISTED_RANKS = 1 << 20, MOST_NAMED_RANGES = 40, MOST_NAMED_STEPS = 20 };

static const run_metadata *facts_of(const job_part *part) {
    return &part->summary.metadata;
}

/* 0 for the ranks of one launch. */
static int compare_steps(const run_metadata *a, const run_metadata *b) {
    int order = strverscmp(a->job, b->job);
    order = order ? order : strverscmp(a->step, b->step);
    return order ? order : strcmp(a->launcher, b->launcher);
}

static int compare_ranks(const void *a, const void *b) {
    const job_part *left = *(const job_part *const *)a, *right = *(const job_part *const *)b;
    int order = compare_steps(facts_of(left), facts_of(right));
    order = order ? order
                  : compare_numbers((double)facts_of(left)->rank, (double)facts_of(right)->rank);
    return order ? order : strcmp(left->path, right->path);
}

/* Why two neighbours in that order are not of one job, or NULL. The caller frees it. */
static char *find_conflict(const job_part *first, const job_part *second) {
    const run_metadata *a = facts_of(first), *b = facts_of(second);
    if (strcmp(a->job, b->job) != 0)
        return text_format("%s and %s are of different jobs, %s and %s", first->path, second->path,
                           *a->job ? a->job : "none", *b->job ? b->job : "none");
    bool is_same_step = compare_steps(a, b) == 0;
    if (!*a->job && (a->rank < 0 || !is_same_step))
        return text_format("%s and %s are of separate runs, not of one job", first->path,
                           second->path);
    if (is_same_step && a->rank >= 0 && a->rank == b->rank)
        return text_format("%s and %s are both of rank %" PRId64 ", so of different launches",
                           first->path, second->path, a->rank);
    if (is_same_step && a->rank_count != b->rank_count)
        return text_format("%s and %s are of launches with different numbers of ranks", first->path,
                           second->path);
    return NULL;
}

static char *check_one_job(const job_part **order, size_t count, energy_result *result) {
    char *conflict = NULL;
    for (size_t i = 1; i < count && !conflict; i++)
        conflict = find_conflict(order[i - 1], order[i]);
    const char *job = facts_of(order[0])->job;
    result->metadata.job = strcmp(job, facts_of(order[count - 1])->job) == 0 ? job : "";
    if (conflict)
        warnings_add(&result->warnings, "mixed_jobs", "this is the total of more than one job: %s",
                     conflict);
    else if (!*job && count > 1)
        warnings_add(&result->warnings, "job_unknown",
                     "the launcher gave the job no id, so nothing shows that these ranks ran "
                     "together; set GPUERG_JOB, or give torchrun an --rdzv-id");
    return conflict;
}

const char *spell_ranks(count_list ranks) {
    text_buffer text;
    text_buffer_open(&text);
    size_t next = 0;
    for (int named = 0; next < ranks.count && named < MOST_NAMED_RANGES; named++) {
        int64_t first = ranks.items[next++], last = first;
        for (; next < ranks.count && ranks.items[next] - 1 == last; next++)
            last++;
        fprintf(text.stream, "%s%" PRId64, named ? ", " : "", first);
        if (last != first)
            fprintf(text.stream, "-%" PRId64, last);
    }
    fputs(next < ranks.count ? ", …" : "", text.stream);
    return intern_own(text_buffer_close(&text));
}

/* The ranks that one thing is wrong with. */
typedef struct {
    const char *code;
    const char *trouble;
    int64_t *ranks;
    size_t count;
    size_t named; /* those of the steps before */
} troubled_ranks;

enum { MISSING, CUT_OFF, FAILED, TROUBLES };

static void add_rank(troubled_ranks *list, int64_t rank) {
    list->ranks = xgrow(list->ranks, list->count, sizeof rank);
    list->ranks[list->count++] = rank;
}

static void check_step(troubled_ranks lists[TROUBLES], const job_part **step, size_t count) {
    int64_t expected = 0;
    for (size_t i = 0; i <= count; i++) {
        int64_t rank = i < count ? facts_of(step[i])->rank : facts_of(step[0])->rank_count;
        while (expected < rank && lists[MISSING].count < MOST_LISTED_RANKS)
            add_rank(&lists[MISSING], expected++);
        if (i == count || rank < 0)
            continue;
        expected = rank + (rank < INT64_MAX);
        if (part_is_cut_off(step[i]))
            add_rank(&lists[CUT_OFF], rank);
        else if (facts_of(step[i])->exit_code > 0)
            add_rank(&lists[FAILED], rank);
    }
}

/* `step` is NULL for a job's only one. */
static void name_ranks(warning_list *warnings, troubled_ranks *list, const run_metadata *step) {
    size_t count = list->count - list->named;
    if (count > 0 && (warnings->count < MOST_NAMED_STEPS || !warnings_find(*warnings, list->code)))
        warnings_add(warnings, list->code, "%s %s%s %s", count > 1 ? "ranks" : "rank",
                     spell_ranks((count_list){list->ranks + list->named, count}),
                     step ? intern_own(text_format(" of step %s.%s", step->job, step->step)) : "",
                     list->trouble);
    list->named = list->count;
}

static void check_steps(const job_part **order, size_t count, energy_result *result) {
    troubled_ranks lists[TROUBLES] = {
        {"missing_ranks",
         .trouble = "gave no recording, so the total lacks what no other rank watched"},
        {"cut_off_ranks",
         .trouble = "did not finish recording, and what came after the last commit is unknown"},
        {"failed_ranks", .trouble = "ended with an error or a signal"}};
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_steps(facts_of(order[first]), facts_of(order[end])) == 0)
            end++;
        check_step(lists, &order[first], end - first);
        for (int i = 0; i < TROUBLES; i++)
            name_ranks(&result->warnings, &lists[i],
                       end - first == count ? NULL : facts_of(order[first]));
    }
    count_list *kept[TROUBLES] = {&result->job.missing_ranks, &result->job.cut_off_ranks,
                                  &result->job.failed_ranks};
    for (int i = 0; i < TROUBLES; i++)
        *kept[i] = (count_list){arena_keep(lists[i].ranks), lists[i].count};
}

static rank_facts describe_rank(const job_part *part) {
    const run_summary *summary = &part->summary;
    text_list gpus = {0};
    for (size_t i = 0; i < summary->device_count; i++)
        if (summary->devices[i].identity.kind == ERG_DEVICE_GPU)
            text_list_add(&gpus, intern(physical_id(&summary->devices[i].identity)));
    const run_metadata *facts = facts_of(part);
    return (rank_facts){facts->job,
                        facts->step,
                        facts->host,
                        part->path,
                        facts->rank,
                        facts->rank_count,
                        facts->exit_code,
                        facts->signal,
                        part->stop - part->start,
                        part_is_cut_off(part),
                        gpus};
}

/* The highest, which is unknown if it would be 0 and a rank's is. */
static int64_t exit_code_of(const job_parts *parts, bool lacks_ranks) {
    int64_t highest = 0;
    bool is_known = !lacks_ranks;
    for (size_t i = 0; i < parts->count; i++) {
        int64_t code = facts_of(&parts->items[i])->exit_code;
        highest = code > highest ? code : highest;
        is_known = is_known && code >= 0;
    }
    return highest > 0 || is_known ? highest : -1;
}

char *ranks_check(const job_parts *parts, energy_result *result) {
    size_t count = parts->count;
    const job_part **order = xresize(NULL, count, sizeof(job_part *));
    for (size_t i = 0; i < count; i++)
        order[i] = &parts->items[i];
    qsort(order, count, sizeof(job_part *), compare_ranks);
    char *conflict = check_one_job(order, count, result);
    check_steps(order, count, result);
    result->metadata.exit_code = exit_code_of(parts, result->job.missing_ranks.count > 0);
    rank_facts *ranks = arena_keep(xresize(NULL, count, sizeof *ranks));
    for (size_t i = 0; i < count; i++)
        ranks[i] = describe_rank(order[i]);
    result->job.ranks = (record_list){ranks, count};
    free(order);
    return conflict;
}
