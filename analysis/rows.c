#include "analysis/rows.h"

#include "analysis/causes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Less than its seconds where the sensor had a gap. */
static double measured_seconds(const erg_energy *energy) {
    if (isnan(energy->joules))
        return 0;
    return energy->joules > 0 && energy->mean_watts > 0 ? energy->joules / energy->mean_watts
                                                        : energy->seconds;
}

/* Starts as {0}. */
typedef struct {
    double weighted;
    double weight;
    double first; /* serves where all are the same, or have no weight */
    size_t count;
    bool differs;
} weighted_mean;

static void mean_add(weighted_mean *mean, double value, double weight) {
    if (isnan(value))
        return;
    mean->first = mean->count++ ? mean->first : value;
    mean->differs |= value != mean->first;
    if (weight > 0) {
        mean->weighted += value * weight;
        mean->weight += weight;
    }
}

static double mean_value(const weighted_mean *mean) {
    if (mean->count == 0)
        return NAN;
    return mean->differs && mean->weight > 0 ? mean->weighted / mean->weight : mean->first;
}

void energy_append(erg_energy *sum, const erg_energy *part) {
    const erg_energy both[] = {*sum, *part};
    if (isnan(sum->joules) && sum->seconds == 0) {
        *sum = *part;
        sum->warnings |= both[0].warnings;
        return;
    }
    weighted_mean idle = {0}, coverage = {0}, throttled = {0};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        mean_add(&idle, both[i].idle_watts, measured_seconds(&both[i]));
        mean_add(&coverage, both[i].coverage, both[i].seconds);
        mean_add(&throttled, both[i].throttled_share, both[i].seconds);
    }
    erg_energy_add(sum, part);
    sum->seconds = both[0].seconds + part->seconds;
    sum->mean_watts = sum->joules / (measured_seconds(&both[0]) + measured_seconds(part));
    sum->idle_watts = mean_value(&idle);
    sum->coverage = mean_value(&coverage);
    sum->throttled_share = mean_value(&throttled);
    sum->peak_watts = fmax(both[0].peak_watts, part->peak_watts);
    sum->power_limit_watts = fmax(both[0].power_limit_watts, part->power_limit_watts);
}

void energy_divide(erg_energy *energy, double parts) {
    energy->joules /= parts;
    energy->joules_error /= parts;
    energy->joules_shared_error /= parts;
    energy->dynamic_joules /= parts;
    energy->board_joules /= parts;
    energy->integrated_joules /= parts;
    energy->seconds /= parts;
    if (energy->sample_count > 0)
        energy->sample_count = llround((double)energy->sample_count / parts);
}

static double weight_of(const energy_row *row, field_rule rule) {
    switch (rule) {
    case TAKE_MEAN_BY_JOULES: return row->energy.joules;
    case TAKE_MEAN_BY_CALLS: return (double)row->calls;
    case TAKE_MEAN_BY_REPLAYED: return row->energy.seconds * row->replayed_share;
    default: return row->energy.seconds;
    }
}

static double take_number(const field_spec *field, const energy_row *rows, size_t count) {
    double taken = FIELD_AT(double, rows, field);
    weighted_mean mean = {0};
    for (size_t i = 0; i < count; i++) {
        double value = FIELD_AT(double, &rows[i], field);
        mean_add(&mean, value, weight_of(&rows[i], field->rule));
        if (i > 0 && field->rule == TAKE_SUM)
            taken += value;
        else if (field->rule == TAKE_SAME && value != taken)
            taken = NAN;
    }
    return field->rule >= TAKE_MEAN_BY_JOULES ? mean_value(&mean) : taken;
}

static int64_t take_count(const field_spec *field, const energy_row *rows, size_t count) {
    int64_t taken = FIELD_AT(int64_t, rows, field);
    for (size_t i = 1; i < count; i++) {
        int64_t value = FIELD_AT(int64_t, &rows[i], field);
        if (field->rule == TAKE_MAX)
            taken = value > taken ? value : taken;
        else if (field->rule == TAKE_SAME)
            taken = value == taken ? taken : -1;
        else if (value < 0 || taken < 0 || __builtin_add_overflow(taken, value, &taken))
            taken = -1;
    }
    return taken;
}

static bool is_same_text(const char *a, const char *b) {
    return a == b || strcmp(a, b) == 0;
}

static const char *take_text(const field_spec *field, const energy_row *rows, size_t count) {
    const char *taken = FIELD_AT(const char *, rows, field);
    for (size_t i = 1; i < count; i++) {
        const char *value = FIELD_AT(const char *, &rows[i], field);
        if (field->rule == TAKE_ANY && !*taken)
            taken = value;
        else if (field->rule == TAKE_SAME && !is_same_text(taken, value))
            return "";
    }
    return taken;
}

static void take_members(energy_row *sum, const energy_row *rows, size_t count) {
    FOR_FIELDS (field, &row_type) {
        if (field->rule == TAKE_LONGEST)
            continue;
        if (field->type == FIELD_NUMBER)
            FIELD_AT(double, sum, field) = take_number(field, rows, count);
        else if (field->type == FIELD_COUNT)
            FIELD_AT(int64_t, sum, field) = take_count(field, rows, count);
        else
            FIELD_AT(const char *, sum, field) = take_text(field, rows, count);
    }
    for (size_t i = 0; i < count; i++)
        for (int tag = 0; tag < TAG_COUNT; tag++)
            if (!is_same_text(sum->tags[tag], rows[i].tags[tag]))
                sum->tags[tag] = "";
    if (!*sum->tags[TAG_DEVICE])
        sum->pci = "";
}

energy_row rows_add(const energy_row *rows, size_t count, addition how) {
    if (count <= 1)
        return count ? *rows : row_of(unknown_energy(NAN));
    const energy_row *longest = rows;
    erg_energy energy = rows->energy;
    warning_list warnings = rows->warnings;
    for (const energy_row *row = rows + 1; row < rows + count; row++) {
        longest = row->energy.seconds > longest->energy.seconds ? row : longest;
        if (how == IN_TURN)
            energy_append(&energy, &row->energy);
        else
            erg_energy_add(&energy, &row->energy);
        warnings_add_new(&warnings, row->warnings);
    }
    energy_row sum = *longest;
    sum.energy = energy;
    sum.warnings = warnings;
    take_members(&sum, rows, count);
    causes_add(&sum, rows, count);
    return sum;
}

static int compare_tags(const energy_row *a, const energy_row *b, unsigned tags) {
    for (int tag = 0; tag < TAG_COUNT; tag++)
        if (tags & TAG_BIT(tag) && !is_same_text(a->tags[tag], b->tags[tag]))
            return strcmp(a->tags[tag], b->tags[tag]);
    return 0;
}

static int by_tags_and_place(const void *a, const void *b, void *tags) {
    const energy_row *left = *(const energy_row *const *)a, *right = *(const energy_row *const *)b;
    int order = compare_tags(left, right, *(const unsigned *)tags);
    return order ? order : (left > right) - (left < right);
}

void table_group(row_table *table, unsigned tags, row_reducer reduce, const void *user) {
    size_t count = table->count;
    energy_row **order = xresize(NULL, count, sizeof(energy_row *));
    bool *is_first = xalloc(count * sizeof *is_first);
    for (size_t i = 0; i < count; i++)
        order[i] = &table->rows[i];
    qsort_r(order, count, sizeof(energy_row *), by_tags_and_place, &tags);
    for (size_t first = 0, end = 0; first < count; first = end) {
        row_table group = {0};
        while (end < count && compare_tags(order[first], order[end], tags) == 0)
            table_add(&group, order[end++]);
        *order[first] = reduce ? reduce(group.rows, group.count, user)
                               : rows_add(group.rows, group.count, IN_TURN);
        is_first[order[first] - table->rows] = true;
        free(group.rows);
    }
    table->count = 0;
    for (size_t i = 0; i < count; i++)
        if (is_first[i])
            table->rows[table->count++] = table->rows[i];
    free(is_first);
    free(order);
}

void table_add_all(row_table *table, const row_table *more) {
    FOR_ROWS (row, more)
        table_add(table, row);
}

static int by_falling_energy(const void *a, const void *b) {
    const energy_row *left = a, *right = b;
    double sizes[][2] = {{fmax(left->energy.joules, -1), fmax(right->energy.joules, -1)},
                         {fmax(left->energy.seconds, -1), fmax(right->energy.seconds, -1)}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (sizes[i][0] != sizes[i][1])
            return sizes[i][0] > sizes[i][1] ? -1 : 1;
    int order = strcmp(left->name, right->name);
    return order ? order : compare_tags(left, right, ALL_TAGS);
}

void table_sort(row_table *table) {
    if (table->count > 0)
        qsort(table->rows, table->count, sizeof *table->rows, by_falling_energy);
}
