#include "analysis/forms.h"

#include "common/memory.h"

#include <math.h>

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
        *form = (launch_form){erg_length_bit(seconds), .key = (*key_count)++, .kernel = -1};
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

/* Of the samples of like launches; zeros without any. */
static erg_activity activity_at(uint32_t length, form_list forms, const erg_activity *keys) {
    erg_activity mean = {0};
    for (size_t i = 0; i < forms.count; i++) {
        const erg_activity *like = &keys[forms.items[i].key];
        if (like->seconds > 0 && erg_lengths_are_alike(length, forms.items[i].length))
            blend(&mean, like, like->seconds / (mean.seconds + like->seconds));
    }
    return mean;
}

static bool draw_alike(const erg_activity *a, const erg_activity *b) {
    double difference = 0;
    for (int cause = 0; cause < ERG_CAUSES; cause++)
        difference += a->watts[cause] - b->watts[cause];
    return (a->seconds > 0) == (b->seconds > 0) &&
           fabs(difference) <= hypot(a->deviation, b->deviation);
}

/* Of the forms that have no kernel yet, the length of the heaviest; 0 if none is left. */
static uint32_t heaviest_length(form_list forms) {
    const launch_form *heaviest = NULL;
    for (size_t i = 0; i < forms.count; i++)
        if (forms.items[i].kernel < 0 && (!heaviest || forms.items[i].seconds > heaviest->seconds))
            heaviest = &forms.items[i];
    return heaviest ? heaviest->length : 0;
}

static bool is_left(const launch_form *form, uint32_t lengths) {
    return form->kernel < 0 && erg_lengths_are_alike(lengths, form->length);
}

static double seconds_left(form_list forms, uint32_t lengths) {
    double seconds = 0;
    for (size_t i = 0; i < forms.count; i++)
        seconds += is_left(&forms.items[i], lengths) ? forms.items[i].seconds : 0;
    return seconds;
}

size_t forms_join(form_list forms, const erg_activity *keys, int64_t kernel, int64_t next_kernel,
                  erg_activity parts[MOST_FORMS]) {
    double least_seconds = LEAST_PART * seconds_left(forms, UINT32_MAX), main_seconds = 0;
    size_t count = 1;
    parts[0] = (erg_activity){0};
    const erg_activity first = activity_at(heaviest_length(forms), forms, keys);
    for (uint32_t length; (length = heaviest_length(forms));) {
        erg_activity own = activity_at(length, forms, keys);
        double seconds = seconds_left(forms, length);
        bool is_apart = seconds > least_seconds && !draw_alike(&own, &first);
        for (size_t i = 0; i < forms.count; i++)
            if (is_left(&forms.items[i], length))
                forms.items[i].kernel = is_apart ? next_kernel + (int64_t)count - 1 : kernel;
        if (is_apart) {
            parts[count++] = own;
        } else if (own.seconds > 0 && first.seconds > 0) {
            main_seconds += seconds;
            blend(parts, &own, seconds / main_seconds);
        }
    }
    return count;
}
