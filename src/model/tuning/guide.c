/* Bayesian optimisation: a Gaussian process of the scores' logarithms, and expected improvement
 * among the neighbours of the best so far and a random sample of the rest. */
#include "model/tuning/guide.h"

#include "base/error.h"
#include "model/statistics.h"
#include "model/tuning/gaussian_process.h"

#include <math.h>
#include <stdlib.h>

enum {
    RANDOM_TRIALS = 20, /* before there is a model */
    MOST_AWAITED = 64,
    LEADERS = 4,      /* whose neighbours are candidates */
    SAMPLE = 256,     /* of the candidates at each distance from the leaders */
    DISTANCES = 4,    /* one, two or three parameters differ, or more */
    SHORTLIST = 64,   /* the candidates with the best means, for which deviations are worth it */
    LOCAL_TURN = 3,   /* every so many choices, only the neighbours of the very best stand */
    LEARNING_GAP = 8, /* results between two steps of learning, at the least */
};

/* Trials crowd where the scores are good, which makes the model too sure of the rest. */
static const double optimism = 1.5;

enum { OPEN, CHOSEN, EXCLUDED };

typedef struct {
    size_t index;
    double score;
} trial;

struct ergi_guide {
    const ergi_race *race;
    uint64_t random;
    uint8_t *state;
    trial *trials; /* room for all */
    size_t learnt_at;
    size_t choices;
    const uint16_t *leaders[LEADERS];
    ergi_gp gp;
};

erg_status ergi_guide_create(const ergi_race *race, uint64_t seed, ergi_guide **guide) {
    ergi_guide *g = *guide = calloc(1, sizeof *g);
    if (!g || !(g->state = calloc(race->count, sizeof *g->state)) ||
        !(g->trials = calloc(race->count, sizeof *g->trials))) {
        ergi_guide_destroy(g);
        *guide = NULL;
        return ERGI_OUT_OF_MEMORY();
    }
    g->race = race;
    g->random = seed;
    g->gp.dimensions = race->parameter_count;
    for (size_t i = 0; i < race->count; i++)
        for (size_t j = 0; j < race->parameter_count; j++)
            g->gp.spans[j] = fmax(g->gp.spans[j], ergi_race_levels(race, i)[j]);
    ergi_gp_start(&g->gp);
    return ERG_OK;
}

void ergi_guide_destroy(ergi_guide *guide) {
    if (!guide)
        return;
    free(guide->state);
    free(guide->trials);
    free(guide);
}

static size_t random_below(ergi_guide *g, size_t limit) {
    g->random = g->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (size_t)((g->random >> 32) * limit >> 32);
}

static int by_score(const void *a, const void *b) {
    const trial *x = a, *y = b;
    return x->score != y->score ? (x->score < y->score ? -1 : 1) : (x->index < y->index ? -1 : 1);
}

/* The best first, and failures last. *valid counts the others. */
static size_t rank_trials(ergi_guide *g, size_t *valid) {
    const ergi_race *race = g->race;
    ergi_race_norms norms = ergi_race_find_norms(race);
    size_t count = 0;
    *valid = 0;
    for (size_t i = 0; i < race->count; i++) {
        if (race->entries[i].outcome == ERG_TUNE_OUTCOME_NOT_RUN)
            continue;
        double score = log(ergi_race_estimate(race, &norms, i));
        *valid += isfinite(score) != 0;
        g->trials[count++] = (trial){i, isfinite(score) ? score : INFINITY};
    }
    qsort(g->trials, count, sizeof *g->trials, by_score);
    return count;
}

/* How much worse than usual a poor one is tells nothing of where the best lie, and would drown the
 * differences among those. So the scores are capped, which gives failures one too. */
static void set_values(ergi_guide *g, size_t count, size_t valid) {
    ergi_gp *gp = &g->gp;
    const size_t room = ERGI_GP_MOST_POINTS - MOST_AWAITED, best = room / 2;
    double least = g->trials[0].score, cap = g->trials[valid * 9 / 10].score;
    ergi_summary values = {0};
    gp->known_count = count < room ? count : room;
    for (size_t i = 0; i < gp->known_count; i++) {
        /* Where not all fit: the best, and the rest evenly. */
        size_t rank = count <= room || i < best ? i : best + (i - best) * (count - best) / best;
        gp->points[i] = ergi_race_levels(g->race, g->trials[rank].index);
        gp->values[i] = log1p(fmin(g->trials[rank].score, cap) - least);
        ergi_summary_add(&values, gp->values[i]);
    }
    double deviation = fmax(ergi_summary_deviation(&values), 1e-9);
    for (size_t i = 0; i < gp->known_count; i++)
        gp->values[i] = (gp->values[i] - values.mean) / deviation;
}

static void fit(ergi_guide *g, size_t count, size_t valid) {
    ergi_gp *gp = &g->gp;
    set_values(g, count, valid);
    gp->count = gp->known_count;
    for (size_t i = 0; i < g->race->count && gp->count < ERGI_GP_MOST_POINTS; i++)
        if (g->state[i] == CHOSEN && g->race->entries[i].outcome == ERG_TUNE_OUTCOME_NOT_RUN)
            gp->points[gp->count++] = ergi_race_levels(g->race, i);
    if (count >= g->learnt_at + LEARNING_GAP + g->learnt_at / 16) {
        ergi_gp_learn(gp);
        g->learnt_at = count;
    }
    ergi_gp_fit(gp);
}

/* The fewest parameters in which it differs from a leader, less one. */
static size_t distance_of(const ergi_guide *g, size_t leaders, size_t index) {
    const uint16_t *levels = ergi_race_levels(g->race, index);
    size_t least = DISTANCES;
    for (size_t i = 0; i < leaders; i++) {
        size_t differences = 0;
        for (size_t j = 0; j < g->gp.dimensions; j++)
            differences += levels[j] != g->leaders[i][j];
        least = differences < least ? differences : least;
    }
    return least - (least > 0);
}

/* The best, and then the best that lie apart from those, so that one valley does not take all. */
static size_t find_leaders(ergi_guide *g, size_t valid, size_t most) {
    size_t count = 0;
    for (size_t i = 0; i < valid && count < most; i++)
        if (distance_of(g, count, g->trials[i].index) + 1 == DISTANCES)
            g->leaders[count++] = ergi_race_levels(g->race, g->trials[i].index);
    return count;
}

/* By reservoir sampling. The score is left to the caller. */
static size_t draw_candidates(ergi_guide *g, size_t leaders, bool is_local, trial *candidates) {
    size_t seen[DISTANCES] = {0}, drawn[DISTANCES][SAMPLE], count = 0;
    for (size_t i = 0; i < g->race->count; i++) {
        if (g->state[i] != OPEN || g->race->entries[i].outcome != ERG_TUNE_OUTCOME_NOT_RUN)
            continue;
        size_t distance = distance_of(g, leaders, i), place = seen[distance]++;
        place = place < SAMPLE ? place : random_below(g, place + 1);
        if (place < SAMPLE)
            drawn[distance][place] = i;
    }
    for (size_t distance = 0; distance < DISTANCES && !(is_local && count); distance++)
        for (size_t i = 0; i < seen[distance] && i < SAMPLE; i++)
            candidates[count++] = (trial){drawn[distance][i], 0};
    return count;
}

static double expected_improvement(double gain, double deviation) {
    double z = gain / fmax(deviation, 1e-9);
    return gain * erfc(-z / M_SQRT2) / 2 + deviation * exp(-z * z / 2) / sqrt(2 * M_PI);
}

static size_t most_promising(ergi_guide *g, trial *candidates, size_t count) {
    for (size_t i = 0; i < count; i++)
        candidates[i].score = ergi_gp_mean(&g->gp, ergi_race_levels(g->race, candidates[i].index));
    qsort(candidates, count, sizeof *candidates, by_score);
    size_t best = 0;
    double most = -1;
    /* Past the shortlist, ever fewer are looked at: only a wide deviation can make up for them. */
    for (size_t i = 0; i < count; i += 1 + i / SHORTLIST) {
        const uint16_t *levels = ergi_race_levels(g->race, candidates[i].index);
        double improvement = expected_improvement(g->gp.values[0] - candidates[i].score,
                                                  optimism * ergi_gp_deviation(&g->gp, levels));
        best = improvement > most ? i : best;
        most = fmax(most, improvement);
    }
    return best;
}

void ergi_guide_exclude(ergi_guide *guide, size_t index) {
    guide->state[index] = EXCLUDED;
}

int64_t ergi_guide_next(ergi_guide *guide) {
    size_t valid, tried = rank_trials(guide, &valid);
    bool has_model = tried >= RANDOM_TRIALS && valid >= LEADERS;
    if (has_model)
        fit(guide, tried, valid);
    trial candidates[DISTANCES * SAMPLE];
    /* The model smooths over the last few percent, which a step in one parameter often gains. */
    bool is_local = ++guide->choices % LOCAL_TURN == 0;
    size_t count =
        draw_candidates(guide, has_model ? find_leaders(guide, valid, is_local ? 1 : LEADERS) : 0,
                        is_local, candidates);
    if (count == 0)
        return -1;
    size_t place =
        has_model ? most_promising(guide, candidates, count) : random_below(guide, count);
    guide->state[candidates[place].index] = CHOSEN;
    return (int64_t)candidates[place].index;
}
