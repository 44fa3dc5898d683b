#include "store/carbon/columns.h"

#include "common/text.h"
#include "store/carbon/dates.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { SEARCHED_BYTES = LIMIT_CARBON_HEADER_KIBIBYTES << 10, EXACT_SCORE = 100 };

#define GRAMS_PER_POUND 453.59237
#define SUBSCRIPT_TWO "\xe2\x82\x82"
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A heading in lower case, with a space on both sides of each word: " co2 g kwh ". */
typedef struct {
    char text[2 * CLI_HEADING_BYTES];
} words;

static words words_of(const char *heading) {
    words found = {" "};
    size_t length = 1;
    for (const char *next = heading; *next && length < sizeof found.text - 4; next++) {
        unsigned char letter = (unsigned char)*next;
        if (strncmp(next, SUBSCRIPT_TWO, strlen(SUBSCRIPT_TWO)) == 0) {
            letter = '2';
            next += strlen(SUBSCRIPT_TWO) - 1;
        }
        if (isalnum(letter) || letter == '%' || letter == '+')
            found.text[length++] = (char)tolower(letter);
        else if (found.text[length - 1] != ' ')
            found.text[length++] = ' ';
    }
    if (found.text[length - 1] != ' ')
        found.text[length] = ' ';
    return found;
}

static bool has(const words *heading, const char *const *parts) {
    for (; *parts; parts++)
        if (strstr(heading->text, *parts))
            return true;
    return false;
}

static double factor_of(const words *heading) {
    double kwh = has(heading, WORDS("kwh"))    ? 1
                 : has(heading, WORDS("mwh"))  ? 1e3
                 : has(heading, WORDS("gwh"))  ? 1e6
                 : has(heading, WORDS(" mj ")) ? 1 / 3.6
                                               : NAN;
    double grams = has(heading, WORDS(" kg", " kilogram"))                        ? 1e3
                   : has(heading, WORDS(" lb", " pound"))                         ? GRAMS_PER_POUND
                   : has(heading, WORDS(" t ", " tco2", " tonne", " metric ton")) ? 1e6
                   : has(heading, WORDS(" g ", " gco", " geq", " gram", " gkwh")) ? 1
                                                                                  : NAN;
    return grams / kwh;
}

/* Above 0 for a heading that may be the intensity's. */
static int intensity_score(const char *cell, const char *wanted) {
    if (wanted)
        return strcasecmp(cell, wanted) == 0 ? EXACT_SCORE : strcasestr(cell, wanted) != NULL;
    words heading = words_of(cell);
    if (has(&heading, WORDS("%", "perc", "index", "nox", "so2", "price", "energy intensity")))
        return 0;
    bool is_carbon = has(&heading, WORDS("co2", "carbon", "emission"));
    int score = 8 * (has(&heading, WORDS("intensi", " moer ")) ||
                     (is_carbon && has(&heading, WORDS("factor", "faktor", "taux", " rate ")))) +
                6 * !isnan(factor_of(&heading));
    if (score == 0 &&
        (strcmp(heading.text, " co2 ") == 0 || strcmp(heading.text, " actual ") == 0 ||
         strcmp(heading.text, " value ") == 0))
        score = 4;
    /* Operational CO2 is what is burnt. */
    return score - 2 * has(&heading, WORDS("forecast")) - has(&heading, WORDS("lca", "life")) +
           (score > 0 && has(&heading, WORDS("direct")));
}

static bool names_time(const words *heading) {
    return has(heading,
               WORDS("date", "datum", "time", "zeit", "heure", "hour", "minutes", "year", "jahr",
                     "month", " day ", "period", "utc", " from ", "start", "fecha"));
}

static bool names_end(const words *heading) {
    return has(heading, WORDS(" end ", " ending ", "endtime", "enddate")) &&
           !has(heading, WORDS(" start "));
}

/* The header says which columns may hold times, and the first row what they hold. */
static void find_times(const cli_row *header, const cli_row *first, cli_columns *columns) {
    int best = 0;
    bool has_clock = false;
    for (int i = 0; (size_t)i < header->count; i++) {
        words heading = words_of(header->cells[i]);
        const char *cell = cli_cell(first, i);
        size_t digits = strspn(cell, "0123456789");
        cli_date date;
        if (!names_time(&heading) && (i > 0 || *header->cells[i]))
            continue;
        if (digits > 0 && digits <= 2 && cell[digits] == ':' && columns->clock == CLI_NO_COLUMN)
            columns->clock = i;
        if (!cli_parse_date(cell, &date) ||
            (date.is_year && !has(&heading, WORDS("year", "jahr", "date", "time", "period"))))
            continue;
        int score =
            1 + 16 * !date.is_year + 8 * date.has_clock +
            4 * (!isnan(cli_offset_named(header->cells[i])) || !isnan(date.offset_seconds)) +
            2 * !names_end(&heading);
        if (score > best) {
            best = score;
            columns->date = i;
            has_clock = date.has_clock;
        }
    }
    columns->clock = has_clock ? CLI_NO_COLUMN : columns->clock;
    columns->offset_seconds = NAN;
    for (int i = 0; i < 2; i++) {
        const char *cell = cli_cell(header, i ? columns->clock : columns->date);
        words heading = words_of(cell);
        if (isnan(columns->offset_seconds))
            columns->offset_seconds = cli_offset_named(cell);
        columns->gives_ends |= names_end(&heading);
    }
}

static void find_places(const cli_row *header, cli_columns *columns) {
    for (int i = 0; (size_t)i < header->count && columns->place_count < CLI_MAX_PLACE_COLUMNS;
         i++) {
        words heading = words_of(header->cells[i]);
        if (i != columns->intensity && !names_time(&heading) &&
            has(&heading, WORDS("country", " entity ", " code ", " iso", " zone", "area ",
                                " region", " location ", " land ", " pays ")))
            columns->places[columns->place_count++] = i;
    }
}

/* Returns the best column, and in *rival one that is as good. */
static int find_intensity(const cli_row *header, const char *wanted, int *rival) {
    int best = 0, column = *rival = CLI_NO_COLUMN;
    for (int i = 0; (size_t)i < header->count; i++) {
        int score = intensity_score(header->cells[i], wanted);
        if (score > 0 && score >= best) {
            *rival = score == best ? column : CLI_NO_COLUMN;
            column = i;
            best = score;
        }
    }
    return column;
}

static double factor_in(const char *cell) {
    words text = words_of(cell);
    return factor_of(&text);
}

/* For a heading without a unit: that of the cell under it, or of a column of units. A title's may
 * be meant for something else, so it is only a reason to ask. */
static char *find_unit(char *text, const cli_row *header, const cli_row *first,
                       cli_columns *columns) {
    for (int i = 0; (size_t)i < header->count && isnan(columns->factor); i++) {
        words heading = words_of(header->cells[i]);
        if (has(&heading, WORDS(" unit", " einheit ", " uom ")))
            columns->factor = factor_in(cli_cell(first, i));
    }
    char *failure = NULL;
    cli_splitter splitter = {.next = text, .delimiter = columns->delimiter};
    for (cli_row row; cli_next_row(&splitter, &row) && row.line < first->line;) {
        if (row.line > header->line && isnan(columns->factor))
            columns->factor = factor_in(cli_cell(&row, columns->intensity));
        for (size_t i = 0; row.line < header->line && i < row.count && !failure; i++)
            if (fabs(factor_in(row.cells[i]) - 1) > 0)
                failure = text_format("line %zu: '%.99s' names a unit other than g/kWh; add the "
                                      "right one to the heading '%.99s'",
                                      row.line, row.cells[i], columns->heading);
    }
    if (!isnan(columns->factor)) {
        free(failure);
        return NULL;
    }
    /* Marginal rates are published in pounds, with no word of it. */
    words heading = words_of(columns->heading);
    if (!failure && has(&heading, WORDS("mwh", "gwh", " lb", " pound", " moer ")))
        failure = text_format(
            "line %zu: the unit of '%.99s' is unknown; write one such as g/kWh or lb/MWh",
            header->line, columns->heading);
    return failure;
}

/* The header is the last row with an intensity's heading before one that has a date.
 * Splitting changes a text, so a second look needs `copy`. */
static bool try_delimiter(char *text, char *copy, const char *wanted, cli_columns *columns,
                          char **failure) {
    cli_splitter splitter = {.next = text, .delimiter = columns->delimiter};
    cli_row header = {0}, row;
    int rival = CLI_NO_COLUMN;
    while (cli_next_row(&splitter, &row)) {
        *columns =
            (cli_columns){splitter.delimiter, header.line,
                          header.count,       CLI_NO_COLUMN,
                          CLI_NO_COLUMN,      .intensity = find_intensity(&header, wanted, &rival)};
        find_times(&header, &row, columns);
        if (columns->date != CLI_NO_COLUMN && columns->date != columns->intensity)
            break;
        columns->date = CLI_NO_COLUMN;
        if (row.filled > 1 && find_intensity(&row, wanted, &rival) != CLI_NO_COLUMN)
            header = row;
    }
    if (columns->date == CLI_NO_COLUMN) {
        if (header.line && !*failure)
            *failure = text_format("line %zu: no column under this header holds dates that can be "
                                   "read, such as 2024-01-31 12:00",
                                   header.line);
        return false;
    }
    const char *cell = cli_cell(&header, columns->intensity);
    free(*failure);
    *failure = rival == CLI_NO_COLUMN ? NULL
                                      : text_format("line %zu: both '%.99s' and '%.99s' may be the "
                                                    "intensity; choose with --carbon-column",
                                                    header.line, cli_cell(&header, rival), cell);
    snprintf(columns->heading, sizeof columns->heading, "%s", cell);
    columns->factor = factor_in(cell);
    if (isnan(columns->factor) && !*failure)
        *failure = find_unit(copy, &header, &row, columns);
    find_places(&header, columns);
    return true;
}

char *cli_find_columns(const char *text, const char *wanted, cli_columns *columns) {
    char *failure = NULL;
    /* A comma comes last, since it is also part of numbers and headings. */
    for (const char *delimiter = "\t;|,"; *delimiter; delimiter++) {
        char *start = text_format("%.*s", SEARCHED_BYTES, text), *copy = text_format("%s", start);
        *columns = (cli_columns){.delimiter = *delimiter, .date = CLI_NO_COLUMN};
        bool is_found = try_delimiter(start, copy, wanted, columns, &failure);
        free(copy);
        free(start);
        if (is_found)
            return failure;
    }
    if (failure)
        return failure;
    if (wanted)
        return text_format("no heading holds '%s'", wanted);
    return text_format(
        "no header names a date and an intensity, as 'datetime,gCO2/kWh' does; add "
        "one within the first %d KiB and %d columns, or name the intensity's heading "
        "with --carbon-column",
        LIMIT_CARBON_HEADER_KIBIBYTES, LIMIT_CARBON_COLUMNS);
}
