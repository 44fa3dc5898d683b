/* Yearly intensities of some countries' electricity. */
#ifndef STORE_CARBON_COUNTRIES_H
#define STORE_CARBON_COUNTRIES_H

#define CLI_COUNTRIES_SOURCE "2023; Ember and the Energy Institute, through Our World in Data"

typedef struct {
    const char *two_letters;
    const char *three_letters;
    const char *name;
    double grams_per_kwh;
} cli_country;

/* By either code or by name, in any case. NULL if it is not in the table. */
const cli_country *cli_country_find(const char *text);

/* Their three-letter codes. The caller frees the text. */
char *cli_country_codes(void);

#endif
