#include "analysis/advice/sequence.h"

#include "analysis/advice/traits.h"
#include "common/memory.h"
#include "common/text.h"

#include <math.h>
#include <search.h>
#include <stdbool.h>
#include <stdlib.h>

/* A CUDA graph leaves this much between its kernels too. */
#define UNAVOIDABLE_GAP_SECONDS 2e-6
/* An eager framework takes less than this to launch its next kernel. */
#define LAUNCH_GAP_SECONDS 5e-4
/* From one layer to the next no input is loaded, so there it may take this long. */
#define LAYER_GAP_SECONDS 5e-3
/* Compiling a kernel, or loading its library, takes at least this long. */
#define STARTUP_WAIT_SECONDS 0.02
/* Without a step to go by, start-up lasts until this share of the kernels' time has run. */
#define STARTUP_SHARE 0.02
/* A kernel that takes less than this part of its chain's longest works on a few numbers. */
#define LEAST_PASS 0.1
/* One that takes less than this part of attention's softmax works on less than the scores. */
#define LEAST_SCORES_PASS 0.5
/* A normalisation may take as long as this many passes, as batch norm does in NCHW. */
#define NORM_PASSES 4

enum { LONGEST_CHAIN = 4096, FEWEST_PASSES = 3, MOST_PASSES = 16 };
/* Scaling, masks, a bias, casts and dropout take fewer launches than this around a softmax. */
enum { LONGEST_ATTENTION = 24 };
/* Of the short waits and transfers that are kept until the end shows which were start-up. */
enum { MOST_LATE = 1 << 16 };
enum {
    IN_CHAIN = TRAIT_POINTWISE | TRAIT_SOFTMAX | TRAIT_REDUCTION | TRAIT_FILL | TRAIT_NORM |
               TRAIT_LOSS | TRAIT_ROWWISE
};

/* It has its role if enough work comes before and after it, and is start-up otherwise. */
struct late_time {
    role_tally *tally;
    time_role role;
    double seconds, kernel_seconds_before;
};

struct skipped_time {
    double start, end;
};

typedef struct {
    unsigned traits; /* of its launches, but for the shortest */
    size_t links, softmaxes, passes;
    double pointwise_seconds, longest_pass, softmax_seconds;
} chain_summary;

/* One kernel that comes again works on another tensor, or in the next step, so it counts once. */
static chain_summary summarise_chain(const launch_sequence *self) {
    const chain_link *end = self->chain + self->chain_length;
    chain_summary chain = {.links = self->chain_length};
    double longest = 0;
    for (const chain_link *link = self->chain; link < end; link++) {
        double pass =
            link->tally->traits & TRAIT_NORM ? link->seconds / NORM_PASSES : link->seconds;
        longest = pass > longest ? pass : longest;
    }
    const char *seen[MOST_PASSES];
    for (const chain_link *link = self->chain; link < end; link++) {
        const role_tally *tally = link->tally;
        if (link->seconds < LEAST_PASS * longest)
            continue;
        chain.traits |= tally->traits;
        chain.softmaxes += (tally->traits & TRAIT_SOFTMAX) != 0;
        if (tally->traits & (TRAIT_SOFTMAX | TRAIT_ROWWISE))
            chain.softmax_seconds = fmax(chain.softmax_seconds, link->seconds);
        if (!(tally->traits & TRAIT_POINTWISE))
            continue;
        chain.pointwise_seconds += link->seconds;
        chain.longest_pass = fmax(chain.longest_pass, link->seconds);
        size_t place = 0;
        while (place < chain.passes && seen[place] != tally->symbol)
            place++;
        if (place == chain.passes && place < MOST_PASSES &&
            !(tally->traits & (TRAIT_CAST | TRAIT_FILL)))
            seen[chain.passes++] = tally->symbol;
    }
    /* XLA may take several kernels for one softmax. */
    chain.softmaxes += self->has_jax_attention && chain.traits & TRAIT_ROWWISE;
    return chain;
}

static time_role role_of(chain_summary chain, bool is_between_products) {
    if (chain.traits & TRAIT_LOSS && chain.traits & TRAIT_POINTWISE)
        return ROLE_LOSS;
    /* A softmax with its own backward pass ends a model, and feeds no product. */
    if (chain.softmaxes == 1 && chain.links <= LONGEST_ATTENTION && is_between_products)
        return ROLE_ATTENTION;
    if (chain.passes >= FEWEST_PASSES)
        return chain.traits & TRAIT_UPDATE ? ROLE_OPTIMIZER : ROLE_CHAIN;
    return chain.traits & TRAIT_NORM && chain.traits & TRAIT_POINTWISE ? ROLE_NORM : ROLE_ALONE;
}

/* A product with a layer's weights neither makes scores nor weighs values by them. */
static bool may_attend(chain_link link) {
    const unsigned with_weights = TRAIT_LINEAR | TRAIT_CONVOLUTION;
    return link.tally && (link.tally->traits & (TRAIT_PRODUCT | with_weights)) == TRAIT_PRODUCT;
}

/* The quickest does the least besides reading and writing them. */
static double pass_over_scores(const launch_sequence *self, double softmax_seconds) {
    double seconds = softmax_seconds;
    for (size_t i = 0; i < self->chain_length; i++)
        if (self->chain[i].seconds >= LEAST_SCORES_PASS * softmax_seconds)
            seconds = fmin(seconds, self->chain[i].seconds);
    return seconds;
}

/* A pass reads the scores and writes them, and a product does one of the two. */
static void count_scores(chain_link *product, double pass_seconds) {
    double seconds = fmin(pass_seconds / 2, product->seconds);
    product->seconds -= seconds;
    product->tally->seconds[ROLE_ALONE] -= seconds;
    role_count(product->tally, ROLE_SCORES, seconds);
}

static void end_chain(launch_sequence *self, chain_link after) {
    chain_summary chain = self->chain_length > 0 ? summarise_chain(self) : (chain_summary){0};
    time_role role = role_of(chain, may_attend(self->before) && may_attend(after));
    if (role == ROLE_ATTENTION) {
        double pass_seconds = pass_over_scores(self, chain.softmax_seconds);
        count_scores(&self->before, pass_seconds);
        count_scores(&after, pass_seconds);
    }
    unsigned fused = role == ROLE_ATTENTION || role == ROLE_LOSS ? IN_CHAIN
                     : role == ROLE_NORM                         ? TRAIT_POINTWISE | TRAIT_NORM
                                                                 : TRAIT_POINTWISE;
    for (size_t i = 0; i < self->chain_length; i++) {
        chain_link link = self->chain[i];
        bool is_norm = role == ROLE_CHAIN && link.tally->traits & TRAIT_NORM;
        time_role other = is_norm ? ROLE_NORM : ROLE_ALONE;
        role_count(link.tally, link.tally->traits & fused ? role : other, link.seconds);
        if (role == ROLE_CHAIN && link.tally->traits & fused)
            link.tally->fused_seconds +=
                link.seconds *
                fmax(1 / (double)chain.passes, chain.longest_pass / chain.pointwise_seconds);
    }
    self->chain_length = 0;
    self->before = after;
}

void sequence_skip(launch_sequence *self, double start, double end) {
    self->skipped = xgrow(self->skipped, self->skipped_count, sizeof *self->skipped);
    self->skipped[self->skipped_count++] = (struct skipped_time){start, end};
}

static void begin(launch_sequence *self, double time) {
    if (self->skipped)
        qsort(self->skipped, self->skipped_count, sizeof *self->skipped, compare_doubles);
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

static void judge_later(launch_sequence *self, role_tally *tally, time_role role, double seconds) {
    self->late = xgrow(self->late, self->late_count, sizeof *self->late);
    self->late[self->late_count++] = (struct late_time){tally, role, seconds, self->kernel_seconds};
}

/* Of what a program also does as it starts and ends: it waits, and moves its weights. */
static void count_by_phase(launch_sequence *self, role_tally *tally, time_role role, double seconds,
                           double time) {
    bool may_be_outside = self->steps_end > 0
                              ? time >= self->steps_end
                              : self->late_count < MOST_LATE || seconds >= STARTUP_WAIT_SECONDS;
    if (time < self->steps_start)
        role_count(tally, ROLE_STARTUP, seconds);
    else if (may_be_outside && role != ROLE_LAUNCH_GAP)
        judge_later(self, tally, role, seconds);
    else
        role_count(tally, role, seconds);
}

static bool is_new_kernel(launch_sequence *self, role_tally *tally) {
    if (tally->has_run || tally->traits & (TRAIT_TO_DEVICE | TRAIT_TO_HOST))
        return false;
    tally->has_run = true;
    if (tfind(tally->symbol, &self->symbols, compare_texts))
        return false;
    if (!tsearch(tally->symbol, &self->symbols, compare_texts))
        out_of_memory();
    return true;
}

static void add_gap(launch_sequence *self, role_tally *tally, double seconds, bool in_graph) {
    bool is_within_layers = self->was_in_layer && tally->is_in_layer;
    bool is_wait = seconds >= (is_within_layers ? LAYER_GAP_SECONDS : LAUNCH_GAP_SECONDS) ||
                   self->last_traits & TRAIT_TO_HOST;
    if (is_new_kernel(self, tally) && seconds >= STARTUP_WAIT_SECONDS)
        role_count(tally, ROLE_STARTUP, seconds);
    else if (seconds > 0 && in_graph && !is_wait)
        role_count(tally, ROLE_SPACING, seconds);
    else if (seconds > 0)
        count_by_phase(self, tally, is_wait ? ROLE_WAIT : ROLE_LAUNCH_GAP, seconds, self->end);
}

/* A transfer costs the program nothing while kernels run, so only its time alone counts. */
static void follow_transfer(launch_sequence *self, double until, bool is_over) {
    if (!self->transfer.tally)
        return;
    self->transfer.alone_seconds +=
        fdim(fmin(until, self->transfer.end), fmax(self->transfer.start, self->kernels_end));
    self->transfer.start = until;
    if (!is_over && until < self->transfer.end)
        return;
    if (self->transfer.alone_seconds > 0)
        count_by_phase(self, self->transfer.tally, ROLE_ALONE, self->transfer.alone_seconds,
                       fmin(until, self->transfer.end));
    self->transfer.tally = NULL;
}

void sequence_add(launch_sequence *self, role_tally *tally, double start, double end,
                  bool in_graph) {
    if (!self->chain)
        begin(self, start);
    double untraced_from = self->end - self->untraced_seconds;
    if (self->untraced_seconds > 0 && untraced_from >= self->steps_start)
        edges_add(&self->edges, tally, untraced_from, self->end, self->kernel_seconds);
    self->untraced_seconds = 0;
    double gap = start > self->end ? own_seconds_until(self, start) : 0;
    if (gap > 0)
        role_count(tally, ROLE_SPACING, fmin(gap, UNAVOIDABLE_GAP_SECONDS));
    add_gap(self, tally, gap - UNAVOIDABLE_GAP_SECONDS, in_graph);
    self->end = fmax(self->end, end);
    self->last_traits = tally->traits;
    self->was_in_layer = tally->is_in_layer;
    self->has_jax_attention |= (tally->traits & TRAIT_JAX_ATTENTION) != 0;
    tally->has_run_in_steps |= start >= self->steps_start;
    tally->graph_seconds += in_graph ? end - start : 0;
    if (!(tally->traits & IN_CHAIN) || self->chain_length == LONGEST_CHAIN)
        end_chain(self, (chain_link){tally, end - start});
    bool is_transfer = tally->traits & (TRAIT_TO_DEVICE | TRAIT_TO_HOST);
    follow_transfer(self, start, is_transfer);
    if (is_transfer) {
        self->transfer = (running_transfer){tally, start, end, 0};
        return;
    }
    self->kernels_end = fmax(self->kernels_end, end);
    self->kernel_seconds += end - start;
    if (tally->traits & IN_CHAIN)
        self->chain[self->chain_length++] = (chain_link){tally, end - start};
    else
        role_count(tally, ROLE_ALONE, end - start);
}

void sequence_break(launch_sequence *self, double start, double end) {
    if (!self->chain)
        begin(self, end);
    end_chain(self, (chain_link){0});
    self->end = fmax(self->end, end);
    self->untraced_seconds = end - start;
    self->last_traits = 0;
}

void sequence_finish(launch_sequence *self) {
    end_chain(self, (chain_link){0});
    follow_transfer(self, INFINITY, true);
    double least = STARTUP_SHARE * self->kernel_seconds;
    double most = (1 - STARTUP_SHARE / 10) * self->kernel_seconds;
    for (size_t i = 0; i < self->late_count; i++) {
        struct late_time late = self->late[i];
        bool is_within = late.kernel_seconds_before > least && late.kernel_seconds_before < most;
        role_count(late.tally, is_within ? late.role : ROLE_STARTUP, late.seconds);
    }
    edges_finish(&self->edges, least, most);
    free(self->chain);
    free(self->late);
    tdestroy(self->symbols, keep_item);
    free(self->skipped);
    *self = (launch_sequence){0};
}
