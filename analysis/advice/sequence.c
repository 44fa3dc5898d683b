#include "analysis/advice/sequence.h"

#include "analysis/advice/traits.h"
#include "common/memory.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* A CUDA graph leaves this much between its kernels too. */
#define UNAVOIDABLE_GAP_SECONDS 2e-6
/* An eager framework takes less than this to launch its next kernel. */
#define LAUNCH_GAP_SECONDS 5e-4
/* Without a step to go by, loading and compiling come in waits this long, before that share of the
 * kernels' time has run. */
#define STARTUP_WAIT_SECONDS 0.02
#define STARTUP_SHARE 0.02

enum { LONGEST_CHAIN = 4096, FEWEST_PASSES = 3, MOST_PASSES = 16 };
enum { IN_CHAIN = TRAIT_POINTWISE | TRAIT_SOFTMAX | TRAIT_REDUCTION | TRAIT_FILL };

struct chain_link {
    role_tally *tally;
    double seconds;
};

struct long_wait {
    role_tally *tally;
    double seconds, kernel_seconds_before;
};

struct skipped_time {
    double start, end;
};

static void count(role_tally *tally, time_role role, double seconds) {
    tally->seconds[role] += seconds;
    tally->counts[role]++;
}

/* One kernel that comes again works on another tensor, or in the next step, so it counts once. */
static size_t count_passes(const launch_sequence *self) {
    const char *seen[MOST_PASSES];
    size_t passes = 0;
    for (size_t i = 0; i < self->chain_length && passes < MOST_PASSES; i++) {
        const role_tally *tally = self->chain[i].tally;
        size_t place = 0;
        while (place < passes && seen[place] != tally->symbol)
            place++;
        if (place == passes && !(tally->traits & (TRAIT_CAST | TRAIT_FILL | TRAIT_REDUCTION)))
            seen[passes++] = tally->symbol;
    }
    return passes;
}

static void end_chain(launch_sequence *self, unsigned traits_after) {
    unsigned traits = 0;
    for (size_t i = 0; i < self->chain_length; i++)
        traits |= self->chain[i].tally->traits;
    size_t passes = count_passes(self);
    time_role role = ROLE_ALONE;
    if (traits & TRAIT_SOFTMAX && self->traits_before & traits_after & TRAIT_PRODUCT)
        role = ROLE_ATTENTION;
    else if (passes >= FEWEST_PASSES)
        role = traits & TRAIT_UPDATE ? ROLE_OPTIMIZER : ROLE_CHAIN;
    for (size_t i = 0; i < self->chain_length; i++) {
        struct chain_link link = self->chain[i];
        bool is_kept = role != ROLE_ATTENTION && !(link.tally->traits & TRAIT_POINTWISE);
        count(link.tally, is_kept ? ROLE_ALONE : role, link.seconds);
        if (role == ROLE_CHAIN && !is_kept)
            link.tally->fused_seconds += link.seconds / (double)passes;
    }
    self->chain_length = 0;
    self->traits_before = traits_after;
}

void sequence_skip(launch_sequence *self, double start, double end) {
    self->skipped = xgrow(self->skipped, self->skipped_count, sizeof *self->skipped);
    self->skipped[self->skipped_count++] = (struct skipped_time){start, end};
}

static int compare_starts(const void *a, const void *b) {
    const struct skipped_time *left = a, *right = b;
    return (left->start > right->start) - (left->start < right->start);
}

static void begin(launch_sequence *self, double time) {
    if (self->skipped)
        qsort(self->skipped, self->skipped_count, sizeof *self->skipped, compare_starts);
    self->chain = xalloc(LONGEST_CHAIN * sizeof *self->chain);
    self->end = time;
}

static double own_seconds_until(launch_sequence *self, double time) {
    double seconds = time - self->end;
    for (size_t i = self->next_skipped; i < self->skipped_count && self->skipped[i].start < time;
         i++) {
        struct skipped_time skipped = self->skipped[i];
        seconds -= fmax(0, fmin(skipped.end, time) - fmax(skipped.start, self->end));
        if (skipped.end <= time)
            self->next_skipped = i + 1;
    }
    return seconds;
}

static void add_gap(launch_sequence *self, role_tally *tally, double seconds, bool in_graph) {
    if (seconds <= 0)
        return;
    bool is_among_steps = self->end < self->steps_end;
    if (self->end < self->steps_start) {
        count(tally, ROLE_STARTUP, seconds);
    } else if (seconds >= STARTUP_WAIT_SECONDS && !is_among_steps) {
        self->waits = xgrow(self->waits, self->wait_count, sizeof *self->waits);
        self->waits[self->wait_count++] = (struct long_wait){tally, seconds, self->kernel_seconds};
    } else {
        bool is_wait = seconds >= LAUNCH_GAP_SECONDS || self->last_traits & TRAIT_TO_HOST;
        count(tally, is_wait ? ROLE_WAIT : in_graph ? ROLE_SPACING : ROLE_LAUNCH_GAP, seconds);
    }
}

void sequence_add(launch_sequence *self, role_tally *tally, double start, double end,
                  bool in_graph) {
    if (!self->chain)
        begin(self, start);
    double gap = start > self->end ? own_seconds_until(self, start) : 0;
    if (gap > 0)
        count(tally, ROLE_SPACING, fmin(gap, UNAVOIDABLE_GAP_SECONDS));
    add_gap(self, tally, gap - UNAVOIDABLE_GAP_SECONDS, in_graph);
    self->end = fmax(self->end, end);
    self->last_traits = tally->traits;
    if (!(tally->traits & (TRAIT_TO_DEVICE | TRAIT_TO_HOST)))
        self->kernel_seconds += end - start;
    if (!(tally->traits & IN_CHAIN) || self->chain_length == LONGEST_CHAIN)
        end_chain(self, tally->traits);
    if (tally->traits & IN_CHAIN)
        self->chain[self->chain_length++] = (struct chain_link){tally, end - start};
    else
        count(tally, ROLE_ALONE, end - start);
}

void sequence_break(launch_sequence *self, double end) {
    if (!self->chain)
        begin(self, end);
    end_chain(self, 0);
    self->end = fmax(self->end, end);
    self->last_traits = 0;
}

void sequence_finish(launch_sequence *self) {
    end_chain(self, 0);
    for (size_t i = 0; i < self->wait_count; i++) {
        struct long_wait wait = self->waits[i];
        double done = wait.kernel_seconds_before / self->kernel_seconds;
        bool is_within = done > STARTUP_SHARE && done < 1 - STARTUP_SHARE / 10;
        count(wait.tally, is_within ? ROLE_WAIT : ROLE_STARTUP, wait.seconds);
    }
    free(self->chain);
    free(self->waits);
    free(self->skipped);
    *self = (launch_sequence){0};
}
