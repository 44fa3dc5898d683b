/* A made-up engine that batches continuously, and knows what each request really costs. The seed
 * picks its costs, its batch size and its requests' lengths. */
#ifndef TESTS_SUPPORT_BATCHER_H
#define TESTS_SUPPORT_BATCHER_H

#include "support/test.h"

enum { BATCHER_SLOTS = 48, BATCHER_CHUNK = 1024 };

typedef struct {
    uint64_t id;
    int64_t prompt, length, position;
} batcher_slot;

typedef struct {
    uint64_t random;
    double costs[ERG_COST_MASKED_PAIR + 1];
    double bend; /* a token's cost falls as this power of the step's tokens */
    size_t most_requests;
    double longest_prompt, longest_answer, arrivals_per_step;
    uint64_t next_id;
    size_t count;
    batcher_slot slots[BATCHER_SLOTS];
} batcher;

typedef struct {
    size_t count;
    erg_request_step requests[BATCHER_SLOTS];
    double shares[BATCHER_SLOTS];
    bool is_last[BATCHER_SLOTS];
    double joules;
    double seconds;
} batch;

static inline double batcher_uniform(batcher *b, double low, double high) {
    b->random = b->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return low + (high - low) * ldexp((double)(b->random >> 11), -53);
}

static inline double batcher_log_uniform(batcher *b, double low, double high) {
    return exp(batcher_uniform(b, log(low), log(high)));
}

static inline batcher batcher_start(uint64_t seed) {
    const double typical[] = {2, 0.01, 0.02, 3e-5, 2e-6, 1e-6};
    batcher b = {.random = seed * UINT64_C(0x9e3779b97f4a7c15)};
    for (size_t c = 0; c <= ERG_COST_MASKED_PAIR; c++)
        b.costs[c] = typical[c] * batcher_log_uniform(&b, 0.4, 2.5);
    b.costs[ERG_COST_MASKED_PAIR] *= seed % 2 ? 1 : 0;
    b.most_requests = (size_t)batcher_uniform(&b, 4, BATCHER_SLOTS);
    b.longest_prompt = batcher_log_uniform(&b, 300, 4000);
    b.longest_answer = batcher_log_uniform(&b, 50, 500);
    b.arrivals_per_step = batcher_log_uniform(&b, 0.03, 0.6);
    return b;
}

static inline batch batcher_next(batcher *b) {
    if (!b->count ||
        (b->count < b->most_requests && batcher_uniform(b, 0, 1) < b->arrivals_per_step)) {
        int64_t prompt = (int64_t)batcher_log_uniform(b, 16, b->longest_prompt);
        int64_t answer = (int64_t)batcher_log_uniform(b, 4, b->longest_answer);
        b->slots[b->count++] = (batcher_slot){b->next_id++, prompt, prompt + answer, 0};
    }
    batch step = {.count = b->count};
    double all_new = 0, prefill_joules = 0;
    for (size_t i = 0; i < step.count; i++) {
        const batcher_slot *slot = &b->slots[i];
        int64_t left = slot->prompt - slot->position;
        int64_t added = left < 1 ? 1 : left < BATCHER_CHUNK ? left : BATCHER_CHUNK;
        step.requests[i] = (erg_request_step){slot->id, added, slot->position};
        all_new += (double)added;
    }
    double bent = pow(all_new / 100, -b->bend);
    for (size_t i = 0; i < step.count; i++) {
        double added = (double)step.requests[i].new_tokens;
        double cached = (double)step.requests[i].cached_tokens;
        double prefill = added * (bent * b->costs[ERG_COST_PREFILL_TOKEN] +
                                  b->costs[ERG_COST_PREFILL_PAIR] * (cached + (added + 1) / 2));
        prefill_joules += added > 1 ? prefill : 0;
        step.shares[i] += b->costs[ERG_COST_STEP] / (double)step.count +
                          b->costs[ERG_COST_CONTEXT_TOKEN] * cached +
                          (added > 1 ? prefill : bent * b->costs[ERG_COST_DECODE_TOKEN]);
        for (size_t j = 0; j < step.count; j++) {
            double keys = (double)(step.requests[j].new_tokens + step.requests[j].cached_tokens);
            double masked = j == i ? 0 : b->costs[ERG_COST_MASKED_PAIR] * added * keys;
            step.shares[i] += masked / 2;
            step.shares[j] += masked / 2;
        }
    }
    b->count = 0;
    for (size_t i = 0; i < step.count; i++) {
        step.joules += step.shares[i];
        b->slots[i].position += step.requests[i].new_tokens;
        step.is_last[i] = b->slots[i].position >= b->slots[i].length;
        if (!step.is_last[i])
            b->slots[b->count++] = b->slots[i];
    }
    step.seconds = prefill_joules / 600 + (step.joules - prefill_joules) / 300;
    return step;
}

#endif
