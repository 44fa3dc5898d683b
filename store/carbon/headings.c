#include "store/carbon/headings.h"

#include "store/carbon/dates.h"

#include <math.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define START(words) "(^|[[:space:][:punct:]])(" words ")"
#define WORD(words) START(words) "($|[[:space:][:punct:]])"

#define TIMES                                                                                      \
    "date|datum|time|zeit|heure|hour|minutes|year|jahr|month|period|utc|start|fecha|" WORD(        \
        "day|from")
#define PLACES                                                                                     \
    "country|entity|zone|area|region|location|^p.+rim.+tre$|" WORD("code|iso|iso[23]|land|pays")
#define INTENSITIES "intensi|moer|(co2|carbon|emission).*(fa[ck]tor|rate)|^(co2|actual|value)$"
#define OTHER_FIGURES "%|perc|index|nox|so2|price|water|energy intensity"
#define FORECASTS "forecast|fcst|predict|prognos|vision|expect|project|estimat|vorhersage"
#define BOOKKEEPING "updat|creat|publi|issu|generat|retriev|fetch|download|modifi|revis"
#define LIFE_CYCLES "lca|life"

/* Published tables whose headings leave out the unit, g/kWh in all of them, or the zone. */
static const struct {
    const char *intensity;
    const char *zone;
} layouts[] = {
    {"^taux[ _](de )?co2( .g/kwh.)?$", "Europe/Paris"},  /* RTE's éCO2mix */
    {"^co2emission$", NULL},                             /* Energinet's CO2Emis */
    {"^carbon intensity of electricity per kwh$", NULL}, /* Our World in Data */
};

/* The patterns are this file's own constants. */
static bool matches(const char *text, const char *pattern) {
    static struct {
        const char *pattern;
        regex_t compiled;
    } known[32];
    size_t i = 0;
    while (known[i].pattern && known[i].pattern != pattern)
        i++;
    if (!known[i].pattern &&
        regcomp(&known[i].compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB))
        out_of_memory();
    known[i].pattern = pattern;
    return strlen(text) < 1000 && regexec(&known[i].compiled, text, 0, NULL, 0) == 0;
}

double unit_factor(const char *text) {
    const double grams_per_pound = 453.59237;
    double kwh = matches(text, "kwh")        ? 1
                 : matches(text, "mwh")      ? 1e3
                 : matches(text, "gwh")      ? 1e6
                 : matches(text, WORD("mj")) ? 1 / 3.6
                                             : NAN;
    if (isnan(kwh) || matches(text, "short|nox|so2"))
        return NAN;
    double grams = matches(text, START("kg|kilogram"))                     ? 1e3
                   : matches(text, START("lb|pound"))                      ? grams_per_pound
                   : matches(text, START("t[^a-z]|tco2|tonne|metric ton")) ? 1e6
                   : matches(text, START("g[^a-z]|gco|geq|gram|gkwh"))     ? 1
                                                                           : NAN;
    return grams / kwh;
}

static int layout_of(const char *heading) {
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (matches(heading, layouts[i].intensity))
            return (int)i;
    return -1;
}

static bool may_be_intensity(const char *heading, const char *wanted) {
    if (wanted)
        return strcasestr(heading, wanted) != NULL;
    return !matches(heading, OTHER_FIGURES) &&
           (matches(heading, INTENSITIES) || !isnan(unit_factor(heading)) ||
            layout_of(heading) >= 0);
}

bool headings_name_intensity(text_list row, const char *wanted) {
    for (size_t i = 0; i < row.count && row.count > 1; i++)
        if (may_be_intensity(row.items[i], wanted))
            return true;
    return false;
}

/* "Minutes5UTC", "Time (GMT-5)" or "Hour (EST)"; not "GMT/BST", or "CET", which may have summer
 * time. */
static double offset_in(const char *heading, bool *is_utc) {
    const char *name = strcasestr(heading, "utc");
    name = name ? name : strcasestr(heading, "gmt");
    *is_utc = name != NULL;
    if (matches(heading, WORD("bst|cet|local")))
        return NAN;
    if (name && !matches(name + 3, "^ *[-+/0-9]"))
        return 0;
    name = name                     ? name
           : strpbrk(heading, "([") ? strpbrk(heading, "([") + 1
                                    : strrchr(heading, ' ');
    char *zone = name ? text_format("%.*s", (int)strcspn(name, ")],"), name) : NULL;
    double offset = zone ? zone_offset(zone + strspn(zone, " ")) : NAN;
    free(zone);
    return offset;
}

static bool names_end(const char *heading) {
    return matches(heading, WORD("end|ending|endtime|enddate")) && !matches(heading, "start");
}

bool headings_find_times(text_list header, text_list first, table_columns *columns) {
    int best = 0;
    bool has_clock = false, is_utc;
    *columns = (table_columns){NO_COLUMN, NO_COLUMN, NO_COLUMN, NO_COLUMN, .offset_seconds = NAN};
    for (int i = 0; (size_t)i < header.count; i++) {
        const char *heading = header.items[i], *cell = cell_at(first, i);
        table_date date;
        if (!matches(heading, TIMES) && (i > 0 || *heading))
            continue;
        if (columns->clock == NO_COLUMN && matches(cell, "^[0-9]{1,2}:"))
            columns->clock = i;
        if (!date_parse(cell, DAY_FIRST, &date) && !date_parse(cell, MONTH_FIRST, &date))
            continue;
        bool has_zone = !isnan(date.offset_seconds) || !isnan(offset_in(heading, &is_utc));
        int score = 1 + 16 * (strlen(cell) > strlen("2024.0")) + 8 * date.has_clock + 4 * has_zone +
                    2 * !names_end(heading);
        /* When a row was made is not the time that it speaks of. */
        score = matches(heading, BOOKKEEPING) ? 1 : 1 + score;
        if (score > best) {
            best = score;
            columns->date = i;
            has_clock = date.has_clock;
        }
    }
    columns->clock = has_clock ? NO_COLUMN : columns->clock;
    for (int i = 0; i < 2; i++) {
        const char *heading = cell_at(header, i ? columns->clock : columns->date);
        if (isnan(columns->offset_seconds))
            columns->offset_seconds = offset_in(heading, &columns->is_utc);
        columns->gives_ends |= names_end(heading);
    }
    return columns->date != NO_COLUMN;
}

/* What was measured comes before a forecast, and what is burnt before the life cycle. */
static int preference_for(const char *heading, const char *wanted) {
    if (wanted)
        return 1 + (strcasecmp(heading, wanted) == 0);
    return 1 + 2 * !matches(heading, FORECASTS) + !matches(heading, LIFE_CYCLES);
}

char *headings_find_values(text_list header, const char *wanted, table_columns *columns) {
    int best = 0, rival = NO_COLUMN, unexplained = NO_COLUMN;
    for (int i = 0; (size_t)i < header.count; i++) {
        const char *heading = header.items[i];
        if (i == columns->date || i == columns->clock)
            continue;
        int preference = may_be_intensity(heading, wanted) ? preference_for(heading, wanted) : 0;
        if (preference > 0 && preference >= best) {
            rival = preference == best ? columns->intensity : NO_COLUMN;
            columns->intensity = i;
            best = preference;
        } else if (preference > 0 || matches(heading, TIMES)) {
            continue;
        } else if (matches(heading, WORD("units?|einheit|uom"))) {
            columns->unit = i;
        } else if (matches(heading, PLACES) && columns->place_count < MOST_PLACE_COLUMNS) {
            columns->places[columns->place_count++] = i;
        } else {
            unexplained = i;
        }
    }
    const char *chosen = cell_at(header, columns->intensity);
    if (!wanted && rival == NO_COLUMN && matches(chosen, FORECASTS))
        rival = unexplained;
    if (columns->intensity == NO_COLUMN)
        return text_format("no heading names an intensity; choose one with --carbon-column");
    if (rival != NO_COLUMN)
        return text_format(
            "both '%.99s' and '%.99s' may be the intensity; choose with --carbon-column",
            cell_at(header, rival), chosen);
    int layout = layout_of(chosen);
    columns->factor = layout >= 0 ? 1 : unit_factor(chosen);
    columns->zone = layout >= 0 ? layouts[layout].zone : NULL;
    return NULL;
}
