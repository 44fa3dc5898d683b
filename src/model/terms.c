#include "model/terms.h"

#include "base/error.h"

#include <stdlib.h>

/* An index, with what it is sorted by. */
typedef struct {
    uint64_t key;
    double seconds;
    size_t index;
} entry;

static int longest_first_then_by_key(const void *a, const void *b) {
    const entry *left = a;
    const entry *right = b;
    if (left->seconds != right->seconds)
        return left->seconds > right->seconds ? -1 : 1;
    return (left->key > right->key) - (left->key < right->key);
}

static bool is_unseen_gap(const ergi_segment *segment, bool sees_into_gaps) {
    return segment->part_count > 0 ||
           (!segment->is_work &&
            (!sees_into_gaps || segment->end - segment->start < ERGI_SHORTEST_GAP));
}

static erg_status add_rests(ergi_terms *terms, ergi_segments *segments, bool sees_into_gaps,
                            entry *rests) {
    const uint64_t unseen_gap_key = UINT64_C(0xc2b2ae3d27d4eb4f);
    size_t count = 0;
    bool keys_differ = false; /* a tracer's gaps mostly have one */
    for (size_t i = 0; i < segments->count; i++) {
        const ergi_segment *segment = &segments->items[i];
        if (segment->is_known || !(segment->rest > 0))
            continue;
        rests[count] =
            (entry){segment->key + unseen_gap_key * is_unseen_gap(segment, sees_into_gaps), 0, i};
        keys_differ |= rests[count++].key != rests[0].key;
    }
    if (keys_differ)
        qsort(rests, count, sizeof *rests, longest_first_then_by_key);
    for (size_t i = 0; i < count; i++) {
        ergi_segment *segment = &segments->items[rests[i].index];
        ergi_term term = {.key = rests[i].key, .is_gap = !segment->is_work};
        if (is_unseen_gap(segment, sees_into_gaps))
            term.expected = terms->gaps;
        if ((i == 0 || rests[i - 1].key != term.key) && !ERGI_PUSH(&terms->all, term))
            return ERGI_OUT_OF_MEMORY();
        segment->term = (uint32_t)(terms->all.count - 1);
    }
    return ERG_OK;
}

static void add_time(ergi_term *term, double seconds) {
    term->seconds += seconds;
    term->segment_count++;
}

/* Adds one to `count` entries, of which only those that can have a column are kept in order. */
static void insert(entry *ranked, size_t count, entry added) {
    size_t place = count;
    while (place > 0) {
        size_t above = (place < ERGI_MAX_ORDER ? place : ERGI_MAX_ORDER) - 1;
        if (longest_first_then_by_key(&added, &ranked[above]) >= 0)
            break;
        ranked[place] = ranked[above];
        place = above;
    }
    ranked[place] = added;
}

/* Lists the terms that have time, the longest first, and returns how many there are. */
static size_t rank(ergi_terms *terms, const ergi_segments *segments, entry *ranked) {
    ergi_term *all = terms->all.items;
    for (size_t i = 0; i < segments->count; i++) {
        const ergi_segment *segment = &segments->items[i];
        double seconds = segment->end - segment->start;
        if (!segment->is_known && segment->rest > 0)
            add_time(&all[segment->term], segment->rest * seconds);
        for (size_t p = segment->first_part; p < segment->first_part + segment->part_count; p++)
            add_time(&all[terms->parts[p].term],
                     terms->parts[p].seconds * segment->share_per_second * seconds);
    }
    size_t count = 0;
    for (size_t t = 0; t < terms->all.count; t++)
        if (all[t].segment_count > 0)
            insert(ranked, count++, (entry){all[t].key, all[t].seconds, t});
    return count;
}

/* A pool expects the mean of its terms, and each of them keeps its distance from that. */
static void add_pool(ergi_terms *terms, ergi_term_kind kind, const entry *pooled, size_t count) {
    ergi_column pool = {UINT64_MAX - kind, {.kind = kind}, .is_pool = true};
    double seconds = 0;
    for (size_t i = 0; i < count; i++) {
        const ergi_term *term = &terms->all.items[pooled[i].index];
        if (term->expected.kind != kind)
            continue;
        seconds += term->seconds;
        double weight = seconds > 0 ? term->seconds / seconds : 1;
        pool.expected.watts += weight * (term->expected.watts - pool.expected.watts);
        pool.expected.is_modelled |= term->expected.is_modelled;
        pool.expected.deviation += weight * (term->expected.deviation - pool.expected.deviation);
    }
    for (size_t i = 0; i < count; i++) {
        ergi_term *term = &terms->all.items[pooled[i].index];
        if (term->expected.kind != kind)
            continue;
        term->column = (uint32_t)terms->column_count;
        term->offset = term->expected.watts - pool.expected.watts;
    }
    if (seconds > 0)
        terms->columns[terms->column_count++] = pool;
}

erg_status ergi_terms_assign(ergi_terms *terms, ergi_segments *segments, bool sees_into_gaps) {
    entry *entries = malloc((terms->all.count + segments->count + 1) * sizeof *entries);
    if (!entries)
        return ERGI_OUT_OF_MEMORY();
    erg_status status = add_rests(terms, segments, sees_into_gaps, entries);
    size_t count = status == ERG_OK ? rank(terms, segments, entries) : 0;
    size_t apart = count <= ERGI_MAX_ORDER ? count : ERGI_MAX_ORDER - ERGI_TERM_KINDS;
    for (size_t c = 0; c < apart; c++) {
        ergi_term *term = &terms->all.items[entries[c].index];
        term->column = (uint32_t)c;
        terms->columns[c] =
            (ergi_column){term->key, term->expected, false, term->is_gap, term->is_mixed};
    }
    terms->column_count = apart;
    for (ergi_term_kind kind = 0; kind < ERGI_TERM_KINDS; kind++)
        add_pool(terms, kind, entries + apart, count - apart);
    free(entries);
    return status;
}
