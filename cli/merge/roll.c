#include "merge/roll.h"

#include "common/json.h"
#include "common/text.h"
#include "job/rank.h"
#include "merge/node.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A recording may claim any number of ranks. */
enum { MOST_LISTED_RANKS = 1 << 20, MOST_NAMED_RANGES = 40, MOST_NAMED_STEPS = 20 };

#define MIX_HINT "; --mix-jobs merges them anyway"

static const char *text_of(const cli_part *part, const char *key) {
    return json_get_string(part->summary.metadata, key);
}

static int64_t count_of(const cli_part *part, const char *key) {
    return json_get_count(part->summary.metadata, key);
}

/* 0 for the ranks of one launch. */
static int compare_steps(const cli_part *a, const cli_part *b) {
    int order = strverscmp(text_of(a, "job"), text_of(b, "job"));
    order = order ? order : strverscmp(text_of(a, "step"), text_of(b, "step"));
    return order ? order : strcmp(text_of(a, "launcher"), text_of(b, "launcher"));
}

static int compare_ranks(const void *a, const void *b) {
    const cli_part *left = *(const cli_part *const *)a, *right = *(const cli_part *const *)b;
    int order = compare_steps(left, right);
    order = order ? order
                  : cli_compare_numbers((double)count_of(left, "rank"),
                                        (double)count_of(right, "rank"));
    return order ? order : strcmp(left->path, right->path);
}

/* Why two neighbours in that order are not of one job, or NULL. The caller frees it. */
static char *find_conflict(const cli_part *a, const cli_part *b) {
    const char *job = text_of(a, "job"), *other = text_of(b, "job");
    int64_t rank = count_of(a, "rank");
    if (strcmp(job, other) != 0)
        return text_format("%s and %s are of different jobs, %s and %s", a->path, b->path,
                           *job ? job : "none", *other ? other : "none");
    bool is_same_step = compare_steps(a, b) == 0;
    if (!*job && (rank < 0 || !is_same_step))
        return text_format("%s and %s are of separate runs, not of one job", a->path, b->path);
    if (is_same_step && rank >= 0 && rank == count_of(b, "rank"))
        return text_format("%s and %s are both of rank %" PRId64 ", so of different launches",
                           a->path, b->path, rank);
    if (is_same_step && count_of(a, "rank_count") != count_of(b, "rank_count"))
        return text_format("%s and %s are of launches with different numbers of ranks", a->path,
                           b->path);
    return NULL;
}

static int check_one_job(const cli_part **order, size_t count, bool mixes_jobs, json_t *result) {
    char *conflict = NULL;
    for (size_t i = 1; i < count && !conflict; i++)
        conflict = find_conflict(order[i - 1], order[i]);
    int status = conflict && !mixes_jobs ? cli_fail("%s" MIX_HINT, conflict) : CLI_EXIT_OK;
    const char *job = text_of(order[0], "job");
    json_set_string(result, "job", strcmp(job, text_of(order[count - 1], "job")) == 0 ? job : NULL);
    if (conflict)
        json_warn(result, "mixed_jobs", "this is the total of more than one job: %s", conflict);
    else if (!*job && count > 1)
        json_warn(
            result, "job_unknown",
            "the launcher gave the job no id, so nothing shows that these ranks ran together; "
            "set GPUERG_JOB, or give torchrun an --rdzv-id");
    free(conflict);
    return status;
}

char *cli_describe_ranks(const json_t *ranks) {
    json_t *ranges = json_array();
    size_t count = json_array_size(ranks), next = 0;
    while (next < count && json_array_size(ranges) < MOST_NAMED_RANGES) {
        json_int_t first = json_integer_value(json_array_get(ranks, next++)), last = first;
        for (; next < count && json_integer_value(json_array_get(ranks, next)) - 1 == last; next++)
            last++;
        json_array_append_new(ranges, last == first ? json_integer(first)
                                                    : json_sprintf("%lld-%lld", first, last));
    }
    if (next < count)
        json_array_append_new(ranges, json_string("…"));
    char *text = json_join(ranges, ", ");
    json_decref(ranges);
    return text;
}

/* The ranks of one step that something is wrong with. */
typedef struct {
    json_t *result;
    const cli_part *first;
    bool is_only_step;
    size_t warning_count;
} roll;

/* Frees `ranks`. */
static void name_ranks(roll *self, const char *code, json_t *ranks, const char *trouble) {
    json_array_extend(json_object_get(self->result, code), ranks);
    if (json_array_size(ranks) > 0 &&
        (self->warning_count++ < MOST_NAMED_STEPS || !json_has_warning(self->result, code))) {
        char *list = cli_describe_ranks(ranks);
        char *step = text_format(" of step %s.%s", text_of(self->first, "job"),
                                 text_of(self->first, "step"));
        json_warn(self->result, code, "%s %s%s %s", json_array_size(ranks) > 1 ? "ranks" : "rank",
                  list, self->is_only_step ? "" : step, trouble);
        free(step);
        free(list);
    }
    json_decref(ranks);
}

static void check_step(roll *self, const cli_part **step, size_t count) {
    json_t *missing = json_array(), *cut_off = json_array(), *failed = json_array();
    size_t listed = json_array_size(json_object_get(self->result, "missing_ranks"));
    int64_t expected = 0;
    for (size_t i = 0; i <= count; i++) {
        int64_t rank = i < count ? count_of(step[i], "rank") : count_of(step[0], "rank_count");
        for (; expected < rank && listed < MOST_LISTED_RANKS; listed++)
            json_array_append_new(missing, json_integer(expected++));
        if (i == count || rank < 0)
            continue;
        expected = rank + (rank < INT64_MAX);
        if (cli_part_is_cut_off(step[i]))
            json_array_append_new(cut_off, json_integer(rank));
        else if (count_of(step[i], "exit_code") > 0)
            json_array_append_new(failed, json_integer(rank));
    }
    self->first = step[0];
    name_ranks(self, "missing_ranks", missing,
               "gave no recording, so the total lacks what no other rank watched");
    name_ranks(self, "cut_off_ranks", cut_off,
               "did not finish recording, and what came after the last commit is unknown");
    name_ranks(self, "failed_ranks", failed, "ended with an error or a signal");
}

static void describe_rank(json_t *entry, const cli_part *part) {
    cli_set_rank(entry, part->summary.metadata);
    json_set_string(entry, "host", text_of(part, "host"));
    json_set_string(entry, "file", part->path);
    json_set_number(entry, "seconds", part->stop - part->start);
    json_set_count(entry, "exit_code", count_of(part, "exit_code"));
    json_set_count(entry, "signal", count_of(part, "signal"));
    json_set_flag(entry, "cut_off", cli_part_is_cut_off(part));
    json_t *gpus = json_set_array(entry, "gpus");
    for (size_t i = 0; i < part->summary.device_count; i++) {
        const erg_device_identity *identity = &part->summary.devices[i].identity;
        if (identity->kind == ERG_DEVICE_GPU)
            json_array_append_new(gpus, json_text(cli_physical_id(identity)));
    }
}

/* The highest, which is unknown if it would be 0 and a rank's is. */
static void set_exit_code(json_t *result, const cli_parts *parts) {
    int64_t highest = 0;
    bool is_known = json_array_size(json_object_get(result, "missing_ranks")) == 0;
    for (size_t i = 0; i < parts->count; i++) {
        int64_t code = count_of(&parts->items[i], "exit_code");
        highest = code > highest ? code : highest;
        is_known = is_known && code >= 0;
    }
    json_set_count(result, "exit_code", highest > 0 || is_known ? highest : -1);
}

int cli_call_roll(const cli_parts *parts, bool mixes_jobs, json_t *result) {
    size_t count = parts->count;
    const cli_part **order = xresize(NULL, count, sizeof(cli_part *));
    for (size_t i = 0; i < count; i++)
        order[i] = &parts->items[i];
    qsort(order, count, sizeof(cli_part *), compare_ranks);
    int status = check_one_job(order, count, mixes_jobs, result);
    json_set_array(result, "missing_ranks");
    json_set_array(result, "cut_off_ranks");
    json_set_array(result, "failed_ranks");
    roll self = {result, .is_only_step = compare_steps(order[0], order[count - 1]) == 0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_steps(order[first], order[end]) == 0)
            end++;
        check_step(&self, &order[first], end - first);
    }
    set_exit_code(result, parts);
    json_t *ranks = json_set_array(result, "ranks");
    for (size_t i = 0; i < count; i++)
        describe_rank(json_append_object(ranks), order[i]);
    free(order);
    return status;
}
