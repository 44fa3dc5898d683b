#include "store/carbon/countries.h"

#include "common/text.h"

#include <string.h>
#include <strings.h>

static const cli_country countries[] = {
    {"AU", "AUS", "Australia", 549},     {"BR", "BRA", "Brazil", 98},
    {"CA", "CAN", "Canada", 170},        {"CH", "CHE", "Switzerland", 35},
    {"CN", "CHN", "China", 582},         {"DE", "DEU", "Germany", 381},
    {"ES", "ESP", "Spain", 174},         {"FI", "FIN", "Finland", 79},
    {"FR", "FRA", "France", 56},         {"GB", "GBR", "United Kingdom", 238},
    {"IN", "IND", "India", 713},         {"IE", "IRL", "Ireland", 291},
    {"IT", "ITA", "Italy", 331},         {"JP", "JPN", "Japan", 485},
    {"KR", "KOR", "South Korea", 431},   {"NL", "NLD", "Netherlands", 268},
    {"NO", "NOR", "Norway", 30},         {"PL", "POL", "Poland", 662},
    {"SG", "SGP", "Singapore", 471},     {"SE", "SWE", "Sweden", 41},
    {"US", "USA", "United States", 369}, {"ZA", "ZAF", "South Africa", 708},
};

const cli_country *cli_country_find(const char *text) {
    if (strcasecmp(text, "UK") == 0)
        text = "GB";
    for (const cli_country *next = countries; next < countries + COUNT_OF(countries); next++)
        if (strcasecmp(text, next->two_letters) == 0 ||
            strcasecmp(text, next->three_letters) == 0 || strcasecmp(text, next->name) == 0)
            return next;
    return NULL;
}

char *cli_country_codes(void) {
    char *codes = xalloc(COUNT_OF(countries) * sizeof " AUS"), *end = codes;
    for (size_t i = 0; i < COUNT_OF(countries); i++)
        end = stpcpy(stpcpy(end, i ? " " : ""), countries[i].three_letters);
    return codes;
}
