#include "analysis/forms.h"

#include "analysis/statistics.h"
#include "common/memory.h"

#include <math.h>
#include <string.h>

/* Of a kernel's time. Less, such as a cold first launch, is not worth a power of its own. */
#define LEAST_PART 0.03

launch_form *forms_find(form_list forms, double seconds) {
    uint32_t length = erg_length_bit(seconds);
    for (size_t i = 0; i < forms.count; i++)
        if (forms.items[i].length == length)
            return &forms.items[i];
    return NULL;
}

size_t forms_add(form_list *forms, size_t *key_count, double seconds) {
    launch_form *form = forms_find(*forms, seconds);
    if (!form) {
        forms->items = xgrow(forms->items, forms->count, sizeof *form);
        form = &forms->items[forms->count++];
        *form = (launch_form){erg_length_bit(seconds), .key = (*key_count)++};
    }
    form->seconds += seconds;
    return form->key;
}

/* Moves `mean` that part of the way. */
static void blend(erg_activity *mean, const erg_activity *other, double part) {
    for (int counter = 0; counter < ERG_COUNTERS; counter++)
        mean->rates[counter] += part * (other->rates[counter] - mean->rates[counter]);
    for (int cause = 0; cause < ERG_CAUSES; cause++)
        mean->watts[cause] += part * (other->watts[cause] - mean->watts[cause]);
    mean->deviation += part * (other->deviation - mean->deviation);
    mean->seconds += other->seconds;
}

/* Of the samples of those lengths; zeros without any. */
static erg_activity mean_of(uint32_t lengths, form_list forms, const erg_activity *keys) {
    erg_activity mean = {0};
    for (size_t i = 0; i < forms.count; i++) {
        const erg_activity *own = &keys[forms.items[i].key];
        if (own->seconds > 0 && lengths & forms.items[i].length)
            blend(&mean, own, own->seconds / (mean.seconds + own->seconds));
    }
    return mean;
}

/* From the nearest lengths that were sampled. If those are not alike, their power is only a guess
 * at one that may be anything up to `most_watts`, and nothing counts as sampled. */
static erg_activity activity_at(uint32_t lengths, form_list forms, const erg_activity *keys,
                                double most_watts) {
    erg_activity nearest = mean_of(lengths, forms, keys);
    int distance = 0;
    for (; nearest.seconds == 0 && lengths != UINT32_MAX && lengths != 0; distance++) {
        lengths = erg_lengths_like(lengths);
        nearest = mean_of(lengths, forms, keys);
    }
    if (distance <= 1)
        return nearest;
    erg_activity guess = {0};
    if (nearest.deviation > 0 && most_watts > 0) {
        memcpy(guess.watts, nearest.watts, sizeof guess.watts);
        /* The ± reaches either end of the range, even if another guess takes up the difference. */
        double watts = erg_activity_watts(&guess);
        guess.deviation = sqrt(2) * fmax(watts, most_watts - watts) / Z95;
    }
    return guess;
}

static bool draw_alike(const erg_activity *a, const erg_activity *b) {
    return (a->seconds > 0) == (b->seconds > 0) &&
           fabs(erg_activity_watts(a) - erg_activity_watts(b)) <= hypot(a->deviation, b->deviation);
}

/* The heaviest of `lengths`, with those of them that are like it. */
static uint32_t heaviest_group(form_list forms, uint32_t lengths) {
    const launch_form *heaviest = NULL;
    for (size_t i = 0; i < forms.count; i++) {
        const launch_form *form = &forms.items[i];
        if (lengths & form->length && (!heaviest || form->seconds > heaviest->seconds))
            heaviest = form;
    }
    return heaviest ? erg_lengths_like(heaviest->length) & lengths : 0;
}

static double seconds_of(form_list forms, uint32_t lengths) {
    double seconds = 0;
    for (size_t i = 0; i < forms.count; i++)
        seconds += lengths & forms.items[i].length ? forms.items[i].seconds : 0;
    return seconds;
}

size_t forms_join(form_list forms, const erg_activity *keys, double most_watts,
                  erg_activity parts[MOST_FORMS]) {
    uint32_t left = 0;
    for (size_t i = 0; i < forms.count; i++)
        left |= forms.items[i].length;
    uint32_t group = heaviest_group(forms, left);
    double least_seconds = LEAST_PART * seconds_of(forms, left);
    double main_seconds = seconds_of(forms, group);
    size_t count = 1;
    parts[0] = activity_at(group, forms, keys, most_watts);
    for (left &= ~group; left; left &= ~group) {
        group = heaviest_group(forms, left);
        erg_activity own = activity_at(group, forms, keys, most_watts);
        double seconds = seconds_of(forms, group);
        if (seconds > least_seconds && !draw_alike(&own, parts)) {
            for (size_t i = 0; i < forms.count; i++)
                if (group & forms.items[i].length)
                    forms.items[i].part = count;
            parts[count++] = own;
        } else if ((own.seconds > 0) == (parts->seconds > 0) && seconds > 0) {
            main_seconds += seconds;
            blend(parts, &own, seconds / main_seconds);
        }
    }
    return count;
}
