/* Yearly intensities of some countries' electricity. */
#ifndef STORE_CARBON_COUNTRIES_H
#define STORE_CARBON_COUNTRIES_H

#include <stdbool.h>

#define COUNTRIES_SOURCE "2023; Ember and the Energy Institute, through Our World in Data"

typedef struct {
    const char *code;
    const char *name;
    double grams_per_kwh;
} country_intensity;

/* Whether two places are one, such as "AT" and "aut". */
bool country_is_same(const char *a, const char *b);

/* By either code or by name, in any case. NULL if it is not in the table. */
const country_intensity *country_find(const char *text);

/* Their three-letter codes. The caller frees the text. */
char *country_codes(void);

#endif
