#include "analysis/advice/findings.h"

#include "analysis/advice/rules.h"
#include "analysis/advice/traits.h"
#include "analysis/names.h"
#include "analysis/profile_tables.h"
#include "common/arena.h"

#include <gpuerg/channel.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A smaller saving is lost in the spread between runs. It is a part of the energy without the
 * start-up, which says nothing of a longer run. Every program has some start-up. */
#define NOTABLE_SAVING 0.03
#define NOTABLE_STARTUP 0.1
#define INNER_RANGES_SHARE 0.2
/* More work than this before the steady steps is a phase of the program. */
#define MOST_STARTUP_WORK_SECONDS 10

typedef struct {
    const advice_rule *rule;
    const work_account *account; /* NULL for the time outside all launches */
    const char *group;           /* what heaviest_group() sums by */
    int64_t count;
    double seconds, joules, joules_error, saving;
    counted_kernel counted;
} claim;

typedef struct {
    const kernel_profile *profile;
    claim *claims;
    size_t claim_count;
    double startup_joules, cut_wait_joules;
    bool knows_gaps, has_uploads;
} advisor;

/* What a second of each kind costs on one device. */
typedef struct {
    int capability;
    bool uses_graphs;
    double gap_watts;
    double pass_watts; /* over attention's scores */
    double busy_share; /* a quicker kernel saves no idle power where the GPU then waits */
} device_rates;

static void offer(advisor *self, const evidence_row *row, claim offered, double savable_joules) {
    for (offered.rule = advice_rules; offered.rule->code; offered.rule++) {
        offered.saving = offered.rule->saved_share(row) * savable_joules;
        if (offered.saving > 0) {
            self->claims = xgrow(self->claims, self->claim_count, sizeof *self->claims);
            self->claims[self->claim_count++] = offered;
            return;
        }
    }
}

/* As what a compiler or cuDNN tries out, to choose the quickest. */
static bool is_start_up(const kernel_profile *profile, const work_account *account) {
    bool is_brief = profile->steps.cycles.work_seconds_before < MOST_STARTUP_WORK_SECONDS;
    return (is_brief && !account->roles.has_run_in_steps) ||
           strcmp(account->site.module, ERG_COMPILING_NAME) == 0;
}

/* `kernel` is the energy of all its kernel's launches, which took `kernel_seconds`. */
static void offer_account(advisor *self, const work_account *account, const device_rates *rates,
                          const erg_energy *kernel, double kernel_seconds) {
    const role_tally *tally = &account->roles;
    double idle_joules = kernel->joules - fmin(kernel->dynamic_joules, kernel->joules);
    double savable = 1 - (1 - rates->busy_share) * idle_joules / kernel->joules;
    const erg_activity *activities = self->profile->activities;
    counted_kernel counted = counted_kernel_of(activities ? &activities[account->kernel] : NULL,
                                               account->seconds / (double)account->calls);
    for (time_role role = 0; role < (self->knows_gaps ? ROLE_STARTUP : ROLE_LAUNCH_GAP); role++) {
        evidence_row row = {role,
                            tally->traits,
                            rates->capability,
                            rates->uses_graphs,
                            self->has_uploads,
                            account->bytes / account->seconds,
                            tally->fused_seconds / tally->seconds[ROLE_CHAIN],
                            rates->pass_watts * kernel_seconds / kernel->joules,
                            counted};
        claim part = {
            .account = account, .count = tally->counts[role], .seconds = tally->seconds[role]};
        bool is_gap = role >= ROLE_LAUNCH_GAP;
        part.counted = is_gap ? counted_kernel_of(NULL, 0) : counted;
        self->cut_wait_joules += role == ROLE_CUT_WAIT ? part.seconds * rates->gap_watts : 0;
        part.joules = part.seconds * (is_gap ? rates->gap_watts : kernel->joules / kernel_seconds);
        part.joules_error = is_gap ? 0 : part.seconds * kernel->joules_error / kernel_seconds;
        offer(self, &row, part, part.joules * (is_gap ? 1 : savable));
    }
}

static int compare_kernels(const void *a, const void *b) {
    const work_account *left = *(work_account *const *)a, *right = *(work_account *const *)b;
    if (left->kernel != right->kernel)
        return left->kernel < right->kernel ? -1 : 1;
    return (left->number > right->number) - (left->number < right->number);
}

static void offer_accounts(advisor *self, work_account **accounts, size_t count,
                           const device_rates *rates) {
    qsort(accounts, count, sizeof(work_account *), compare_kernels);
    for (size_t first = 0, end = 0; first < count; first = end) {
        double seconds = 0;
        for (; end < count && accounts[end]->kernel == accounts[first]->kernel; end++)
            seconds += accounts[end]->seconds;
        erg_energy energy = profile_energy(self->profile, accounts + first, end - first);
        for (size_t i = first; i < end; i++)
            if (is_start_up(self->profile, accounts[i]))
                self->startup_joules += energy.joules * accounts[i]->seconds / seconds;
            else
                offer_account(self, accounts[i], rates, &energy, seconds);
    }
}

static double pass_watts_of(const kernel_profile *profile, work_account **accounts, size_t count) {
    double joules = 0, seconds = 0;
    for (size_t i = 0; i < count; i++) {
        double passing = accounts[i]->roles.seconds[ROLE_ATTENTION];
        if (passing > 0)
            joules +=
                profile_energy(profile, accounts + i, 1).joules * passing / accounts[i]->seconds;
        seconds += passing;
    }
    return joules > 0 ? joules / seconds : 0;
}

static void offer_device(advisor *self, size_t index, work_account **accounts) {
    const kernel_profile *profile = self->profile;
    const profiled_device *device = &profile->devices[index];
    size_t count = 0;
    double launch_gaps = 0, gaps = 0, graph_seconds = 0, launched_seconds = 0;
    for (size_t i = 0; i < profile->account_count; i++) {
        if ((size_t)profile_kernel(profile, profile->accounts[i])->device != index ||
            profile->accounts[i]->is_untraced)
            continue;
        const double *seconds = (accounts[count++] = profile->accounts[i])->roles.seconds;
        if (is_start_up(profile, profile->accounts[i]))
            continue;
        launched_seconds += profile->accounts[i]->seconds;
        graph_seconds += profile->accounts[i]->roles.graph_seconds;
        launch_gaps += seconds[ROLE_LAUNCH_GAP];
        gaps += seconds[ROLE_LAUNCH_GAP] + seconds[ROLE_WAIT] + seconds[ROLE_SPACING];
    }
    if (count == 0 || !(device->work.joules > 0))
        return;
    const char *architecture = profile->summary->devices[index].identity.architecture;
    double busy_seconds = device->work.seconds - device->untraced.seconds;
    /* Idle energy is what the work leaves, so untraced work gives it all its error. */
    double most_watts = profile->is_partly_traced ? NAN : device->idle.joules / gaps;
    device_rates rates = {
        (int)strtol(architecture + strcspn(architecture, "123456789"), NULL, 10),
        graph_seconds > launched_seconds / 2, fmin(device->work.idle_watts, most_watts),
        pass_watts_of(profile, accounts, count), busy_seconds / (busy_seconds + launch_gaps)};
    offer_accounts(self, accounts, count, &rates);
    claim rest = {.seconds = device->idle.seconds - gaps,
                  .joules = device->idle.joules - (gaps > 0 ? gaps * rates.gap_watts : 0),
                  .counted = counted_kernel_of(NULL, 0)};
    self->startup_joules += fmax(rest.joules, 0);
    if (self->knows_gaps && !profile->is_partly_traced &&
        !metadata_may_lack_its_end(&profile->summary->metadata))
        offer(self, &(evidence_row){.role = ROLE_STARTUP}, rest, rest.joules);
}

static int compare_groups(const void *a, const void *b) {
    return strcmp(((const claim *)a)->group, ((const claim *)b)->group);
}

/* The value of a tag that has most of the saving, of those that are known; or "". */
static const char *heaviest_group(claim *claims, size_t count, row_tag tag) {
    for (size_t i = 0; i < count; i++)
        claims[i].group = claims[i].account ? claims[i].account->tags[tag] : "";
    qsort(claims, count, sizeof *claims, compare_groups);
    const char *heaviest = "";
    double most = 0, sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum = claims[i].saving + (i > 0 && claims[i].group == claims[i - 1].group ? sum : 0);
        if (*claims[i].group && sum > most) {
            most = sum;
            heaviest = claims[i].group;
        }
    }
    return heaviest;
}

/* Narrows the claims to those with that value, so that the parts of a place belong together. */
static const char *narrow(claim **claims, size_t *count, row_tag tag) {
    const char *value = heaviest_group(*claims, *count, tag);
    while (*value && (*claims)->group != value)
        ++*claims, --*count;
    while (*value && (*claims)[*count - 1].group != value)
        --*count;
    return value;
}

/* Hooks mark the forward pass alone, so an outer range gets the backward pass and would always be
 * the heaviest. The ranges within it say more, if they hold a good part. */
static const char *narrow_to_range(claim **claims, size_t *count) {
    const claim *end = *claims + *count;
    const char *outer = narrow(claims, count, TAG_RANGE);
    size_t length = strlen(outer), inner_count = 0;
    claim *inner = *claims + *count;
    double own = 0, within = 0;
    for (const claim *each = *claims; each < inner; each++)
        own += each->saving;
    for (; inner + inner_count < end && strncmp(inner[inner_count].group, outer, length) == 0 &&
           inner[inner_count].group[length] == '\n';
         inner_count++)
        within += inner[inner_count].saving;
    if (!(within > INNER_RANGES_SHARE * (own + within)))
        return outer;
    *claims = inner;
    *count = inner_count;
    return narrow_to_range(claims, count);
}

/* Where the counters saw most of the evidence. */
static void describe_counts(finding *self, const claim *claims, size_t count) {
    double seconds = 0, joules = 0, bytes = 0, tensor_seconds = 0, memory_joules = 0;
    for (const claim *each = claims; each < claims + count; each++) {
        if (isnan(each->counted.tensor_use))
            continue;
        seconds += each->seconds;
        joules += each->joules;
        bytes += each->seconds * each->counted.dram_bytes_per_second;
        tensor_seconds += each->seconds * each->counted.tensor_use;
        memory_joules += each->joules * each->counted.memory_share;
    }
    bool is_known = seconds > self->seconds / 2;
    self->dram_bytes_per_second = is_known ? bytes / seconds : NAN;
    self->tensor_use = is_known ? tensor_seconds / seconds : NAN;
    self->memory_share = is_known ? memory_joules / joules : NAN;
}

static const char *change_in(const advice_rule *rule, user_framework framework) {
    if (framework == IN_PYTORCH_INFERENCE && !rule->changes[framework])
        framework = IN_PYTORCH;
    return rule->changes[rule->changes[framework] ? framework : IN_ANY_FRAMEWORK];
}

static finding finding_of(claim *claims, size_t count, user_framework framework) {
    const advice_rule *rule = claims->rule;
    claim sum = {0};
    for (size_t i = 0; i < count; i++) {
        sum.count += claims[i].count;
        sum.seconds += claims[i].seconds;
        sum.joules += claims[i].joules;
        sum.joules_error += claims[i].joules_error;
        sum.saving += claims[i].saving;
    }
    double error = fmin(sum.joules_error / sum.joules, 1);
    finding self = {.code = rule->code,
                    .change = change_in(rule, framework),
                    .changes_results = rule->changes_results,
                    .joules = sum.joules,
                    .joules_error = sum.joules_error > 0 ? sum.joules_error : NAN,
                    .seconds = sum.seconds,
                    .count = sum.count > 0 ? sum.count : -1,
                    .saving_joules = sum.saving,
                    .min_saving_joules = sum.saving * fmax(0, 1 - hypot(1 - rule->least, error)),
                    .max_saving_joules = sum.saving * (1 + hypot(rule->most - 1, error))};
    const char *number = sum.count > 0 ? intern_own(text_format("%" PRId64 " ", sum.count)) : "";
    self.message = intern_own(text_format(
        "%s%s took %s and %s", number, rule->what, spell_quantity(sum.seconds, "s").text,
        spell_with_error(self.joules, self.joules_error, "J").text));
    describe_counts(&self, claims, count);
    self.module = name_of_path(narrow(&claims, &count, TAG_MODULE), ".");
    self.range = name_of_path(narrow_to_range(&claims, &count), " > ");
    self.line = narrow(&claims, &count, TAG_LINE);
    self.signature = narrow(&claims, &count, TAG_OPERATOR);
    const char *symbol = heaviest_group(claims, count, TAG_KERNEL);
    self.kernel = *symbol ? intern_own(name_of_symbol(symbol)) : "";
    return self;
}

static user_framework framework_of(const kernel_profile *profile) {
    unsigned traits = 0;
    for (size_t i = 0; i < profile->account_count; i++)
        traits |= profile->accounts[i]->roles.traits;
    if (traits & TRAIT_PYTORCH)
        return traits & TRAIT_TRAINING ? IN_PYTORCH : IN_PYTORCH_INFERENCE;
    return traits & TRAIT_XLA ? IN_JAX : IN_ANY_FRAMEWORK;
}

static int compare_rules(const void *a, const void *b) {
    const claim *left = a, *right = b;
    return (left->rule > right->rule) - (left->rule < right->rule);
}

static int compare_savings(const void *a, const void *b) {
    const finding *left = a, *right = b;
    return (left->saving_joules < right->saving_joules) -
           (left->saving_joules > right->saving_joules);
}

/* From the windows of --trace-share to all the time that they stand for. */
static void extrapolate(finding *self, const window_sample *sample) {
    if (sample->whole_count == 0)
        return;
    double weight = sample->weights / (double)sample->whole_count;
    double luck = 1 + 1 / sqrt((double)sample->whole_count); /* in what the windows met */
    self->saving_joules *= weight;
    self->min_saving_joules *= weight / luck;
    self->max_saving_joules *= weight * luck;
    self->message = intern_own(text_format("%s in the traced windows", self->message));
}

/* Then a share of the windows' energy is the best estimate of that of the total. */
static bool samples_whole_run(const kernel_profile *profile) {
    const run_metadata *run = &profile->summary->metadata;
    return profile->sample.whole_count > 0 && run->trace_start_seconds <= run->start_seconds &&
           !(run->trace_end_seconds < run->stop_seconds);
}

static record_list findings_of(advisor *self, double traced_joules, double total_joules) {
    finding *found = NULL;
    size_t count = 0;
    user_framework framework = framework_of(self->profile);
    qsort(self->claims, self->claim_count, sizeof *self->claims, compare_rules);
    for (size_t first = 0, end = 0; first < self->claim_count; first = end) {
        while (end < self->claim_count && self->claims[end].rule == self->claims[first].rule)
            end++;
        double work_joules =
            self->claims[first].account ? traced_joules - self->startup_joules : NAN;
        double notable =
            isnan(work_joules) ? NOTABLE_STARTUP * total_joules : NOTABLE_SAVING * work_joules;
        finding each = finding_of(self->claims + first, end - first, framework);
        each.saving_share = each.saving_joules / traced_joules;
        each.work_saving_share = each.saving_joules / work_joules;
        if (each.saving_joules >= notable) {
            extrapolate(&each, &self->profile->sample);
            if (!samples_whole_run(self->profile))
                each.saving_share = each.saving_joules / total_joules;
            found = xgrow(found, count, sizeof *found);
            found[count++] = each;
        }
    }
    if (!found)
        return (record_list){0};
    qsort(found, count, sizeof *found, compare_savings);
    return (record_list){arena_keep(found), count};
}

static bool uploads_in_steps(const kernel_profile *profile) {
    for (size_t i = 0; i < profile->account_count; i++) {
        const role_tally *tally = &profile->accounts[i]->roles;
        if (tally->traits & TRAIT_TO_DEVICE && tally->has_run_in_steps)
            return true;
    }
    return false;
}

void findings_add_to(energy_result *result, const kernel_profile *profile) {
    /* A launch that is missing looks like a wait. */
    advisor self = {.profile = profile,
                    .knows_gaps = result->dropped_records == 0,
                    .has_uploads = uploads_in_steps(profile)};
    work_account **accounts = xalloc(profile->account_count * sizeof(work_account *));
    double total_joules = result_total(result)->energy.joules, traced_joules = total_joules;
    for (size_t i = 0; i < profile->summary->device_count; i++) {
        offer_device(&self, i, accounts);
        traced_joules -= fmax(profile->devices[i].untraced.joules, 0);
    }
    if (self.claims)
        result->findings = findings_of(&self, traced_joules + self.cut_wait_joules, total_joules);
    free(self.claims);
    free(accounts);
}
