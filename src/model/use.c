#include "model/use.h"

#include <gpuerg_private.h>

#include <math.h>

static bool has_newcomer(const ergi_users *first, const ergi_users *now) {
    bool is_new = now->unidentified_count > first->unidentified_count;
    for (size_t i = 0; !is_new && i < now->unidentified_count; i++) {
        is_new = true;
        for (size_t j = 0; j < first->unidentified_count; j++)
            is_new &= now->unidentified[i] != first->unidentified[j];
    }
    return is_new;
}

void ergi_use_add(ergi_use_evidence *evidence, const ergi_users *users) {
    bool is_busy = users->utilization > 0;
    if (!evidence->has_looked) {
        evidence->first = *users;
        /* Work that was there before, such as a display's, need not come with a process. */
        evidence->has_other = users->unidentified_count > 0 || is_busy;
    }
    evidence->has_looked = true;
    evidence->has_answered |= users->is_listed || !isnan(users->utilization);
    evidence->was_blind |= users->is_blind;
    evidence->has_own |= users->has_own;
    evidence->has_other |= users->has_other;
    evidence->was_busy |= is_busy;
    evidence->looks_with_newcomer += has_newcomer(&evidence->first, users);
}

/* As from a process that came and went between two looks. */
static bool has_unexplained_work(const ergi_use_evidence *evidence) {
    return evidence->was_busy && !(evidence->has_other && evidence->first.is_listed);
}

/* One look may have listed a process that ended before it could be identified. */
static bool has_lasting_newcomer(const ergi_use_evidence *evidence) {
    return evidence->looks_with_newcomer > 1;
}

void ergi_use_survey(ergi_use_overview *overview, const ergi_use_evidence *evidence) {
    bool is_visible = !evidence->is_hidden;
    overview->has_own |= evidence->has_own;
    overview->has_visible_newcomer |=
        evidence->is_marked || (is_visible && evidence->looks_with_newcomer > 0);
    overview->has_hidden_newcomer |= !is_visible && has_lasting_newcomer(evidence);
    overview->has_unexplained_work |= is_visible && has_unexplained_work(evidence);
}

erg_use ergi_use_judge(const ergi_use_overview *overview, const ergi_use_evidence *evidence) {
    if (evidence->has_own || evidence->is_marked)
        return ERG_USE_COUNTS;
    bool is_seen = overview->has_own || overview->has_visible_newcomer;
    bool is_unclear = !is_seen && overview->has_hidden_newcomer && !overview->has_unexplained_work;
    if (evidence->is_hidden)
        return is_unclear && has_lasting_newcomer(evidence) ? ERG_USE_UNCLEAR : ERG_USE_HIDDEN;
    if (!is_seen)
        return is_unclear ? ERG_USE_UNCLEAR : ERG_USE_COUNTS;
    /* Where the tree's processes can be identified, one that cannot is not of it. */
    if (overview->has_own && has_lasting_newcomer(evidence))
        return ERG_USE_UNUSED;
    return evidence->looks_with_newcomer > 0 || has_unexplained_work(evidence) ||
                   !evidence->has_answered || evidence->was_blind
               ? ERG_USE_COUNTS
               : ERG_USE_UNUSED;
}
