#include "store/carbon/dates.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define DIGITS "0123456789"
#define SECONDS_PER_DAY 86400.0
/* 1970-01-01 as a spreadsheet's day number. */
#define SPREADSHEET_EPOCH 25569.0

typedef struct {
    int value;
    int digits; /* 0 for a month's name */
} part;

static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                     "june",     "july",     "august", "september", "october",
                                     "november", "december", NULL};
static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday",    NULL};

static void skip_spaces(const char **text) {
    static const char *const spaces[] = {" ", "\xc2\xa0", "\xe2\x80\xaf", NULL};
    for (const char *const *space = spaces; *space;) {
        bool is_there = strncmp(*text, *space, strlen(*space)) == 0;
        *text += is_there ? strlen(*space) : 0;
        space = is_there ? spaces : space + 1;
    }
}

static bool take_word(const char **text, const char *word) {
    bool is_there = strncasecmp(*text, word, strlen(word)) == 0;
    *text += is_there ? strlen(word) : 0;
    return is_there;
}

/* A name or its first three letters or more. Returns its place from 1, or 0. */
static int take_name(const char **text, const char *const *names) {
    size_t length = 0;
    while (isalpha((unsigned char)(*text)[length]))
        length++;
    for (int i = 0; length >= 3 && names[i]; i++) {
        if (strncasecmp(*text, names[i], length) == 0) {
            *text += length;
            return i + 1;
        }
    }
    return 0;
}

static part take_digits(const char **text, int most) {
    part number = {0};
    for (; number.digits < most && isdigit((unsigned char)**text); number.digits++)
        number.value = 10 * number.value + (*(*text)++ - '0');
    return number;
}

static bool take_part(const char **text, part *found) {
    *found = (part){.value = take_name(text, months)};
    if (found->value)
        return true;
    *found = take_digits(text, 4);
    (void)(take_word(text, "st") || take_word(text, "nd") || take_word(text, "rd") ||
           take_word(text, "th"));
    return found->digits > 0 && !isdigit((unsigned char)**text) && **text != ':';
}

static bool set_day(cli_date *date, part year, part month, part day) {
    date->year = year.digits == 2 ? 2000 + year.value : year.value;
    date->month = month.value;
    date->day = day.value;
    return (year.digits == 2 || year.digits == 4) && day.digits > 0;
}

static bool take_day(const char **text, cli_date *date) {
    const part first_day = {1, 1};
    if (strspn(*text, DIGITS) >= 8) {
        part year = take_digits(text, 4), month = take_digits(text, 2);
        return set_day(date, year, month, take_digits(text, 2));
    }
    part parts[3];
    int count = 0;
    bool is_dotted = (*text)[strspn(*text, DIGITS)] == '.';
    for (; count < 3 && (count == 0 || **text); count++) {
        *text += strspn(*text, count ? "-/., " : ", ");
        if (!take_part(text, &parts[count]))
            return false;
    }
    date->is_year = count == 1;
    if (parts[0].digits == 4)
        return set_day(date, parts[0], count > 1 ? parts[1] : first_day,
                       count > 2 ? parts[2] : first_day);
    if (count < 3)
        return count == 2 && parts[1].digits == 4 && set_day(date, parts[1], parts[0], first_day);
    if (parts[0].digits == 0)
        return set_day(date, parts[2], parts[0], parts[1]);
    /* Those who write dots put the day first. */
    date->may_be_swapped = parts[1].digits > 0 && !is_dotted;
    return set_day(date, parts[2], parts[1], parts[0]);
}

/* Minutes, or seconds: two digits after an optional colon. -1 if they are wrong. */
static int take_sixtieths(const char **text) {
    bool has_colon = take_word(text, ":");
    part number = take_digits(text, 2);
    return number.value < 60 && (number.digits == 2 || (number.digits == 0 && !has_colon))
               ? number.value
               : -1;
}

static bool take_clock(const char **text, cli_date *date) {
    int hours = take_digits(text, 2).value;
    int minutes = take_sixtieths(text), seconds = take_sixtieths(text);
    if (take_word(text, ".") || take_word(text, ","))
        *text += strspn(*text, DIGITS);
    skip_spaces(text);
    bool is_morning = take_word(text, "am") || take_word(text, "a.m.");
    bool is_afternoon = !is_morning && (take_word(text, "pm") || take_word(text, "p.m."));
    if (minutes < 0 || seconds < 0 || hours > (is_morning || is_afternoon ? 12 : 24))
        return false;
    if (is_morning || is_afternoon)
        hours = hours % 12 + 12 * is_afternoon;
    date->has_clock = true;
    double clock = 3600.0 * hours + 60.0 * minutes + seconds;
    date->seconds += clock;
    return clock <= SECONDS_PER_DAY;
}

/* 1, -1, or 0 if there is none. A minus may be typeset as one, or as a dash. */
static int take_sign(const char **text) {
    if (take_word(text, "+"))
        return 1;
    return -(take_word(text, "-") || take_word(text, "\xe2\x88\x92") ||
             take_word(text, "\xe2\x80\x93"));
}

/* NaN unless some place has that offset. */
static double take_offset(const char **text, int sign) {
    part hours = take_digits(text, 2);
    int minutes = take_sixtieths(text);
    return hours.digits > 0 && hours.value <= (sign > 0 ? 14 : 12) && minutes >= 0
               ? sign * (3600.0 * hours.value + 60.0 * minutes)
               : NAN;
}

double cli_offset_named(const char *heading) {
    const char *name = strcasestr(heading, "utc");
    name = name ? name : strcasestr(heading, "gmt");
    if (!name || isalnum((unsigned char)name[3]))
        return NAN;
    const char *text = name + 3;
    skip_spaces(&text);
    int sign = take_sign(&text);
    skip_spaces(&text);
    double offset = sign && isdigit((unsigned char)*text) ? take_offset(&text, sign) : 0;
    skip_spaces(&text);
    /* "GMT/BST" and "UTC+1/+2" change with the season, and "UTC+5.5" is not read. */
    bool has_more = *text == '/' || (*text == '.' && isdigit((unsigned char)text[1]));
    return has_more || strcasestr(heading, "bst") ? NAN : offset;
}

static bool take_zone(const char **text, cli_date *date) {
    static const struct {
        const char *name;
        int hours;
    } zones[] = {{"z", 0}, {"utc", 0}, {"gmt", 0}, {"cet", 1}, {"cest", 2}};
    skip_spaces(text);
    for (size_t i = 0; i < sizeof zones / sizeof *zones && isnan(date->offset_seconds); i++)
        if (take_word(text, zones[i].name))
            date->offset_seconds = 3600.0 * zones[i].hours;
    int sign = take_sign(text);
    if (!sign)
        return true;
    date->offset_seconds = take_offset(text, sign);
    return date->has_clock && !isnan(date->offset_seconds);
}

/* Seconds or milliseconds since 1970, a spreadsheet's days, or a year written as 2024.0. */
static bool take_count(const char **text, cli_date *date) {
    const char *start = *text;
    size_t digits = strspn(start, DIGITS);
    const char *fraction = start + digits + (start[digits] == '.' || start[digits] == ',');
    const char *end = fraction + strspn(fraction, DIGITS);
    if (digits > 13 || (*end && *end != ' '))
        return false;
    char number[48];
    snprintf(number, sizeof number, "%.*s.%.*s", (int)digits, start,
             (int)fmin((double)(end - fraction), 20), fraction);
    double count = strtod(number, NULL);
    cli_date found = {.year = 1970, .month = 1, .day = 1, .offset_seconds = NAN};
    if (digits == 4 && !*end && count == floor(count)) {
        found.year = (int)count;
        found.is_year = true;
    } else if (digits == 5 && count >= 40000 && count < 60000) {
        found.seconds = 60 * round((count - SPREADSHEET_EPOCH) * SECONDS_PER_DAY / 60);
        found.has_clock = count != floor(count);
    } else if (!*end && (digits == 13 || (digits == 10 && count < 2e9))) { /* not 2024013112 */
        found.seconds = digits == 13 ? count / 1000 : count;
        found.offset_seconds = 0;
        found.has_clock = true;
    } else {
        return false;
    }
    *date = found;
    *text = end;
    return true;
}

bool cli_parse_date(const char *text, cli_date *date) {
    *date = (cli_date){.offset_seconds = NAN};
    if (take_name(&text, weekdays))
        text += strspn(text, "., ");
    if (!(take_count(&text, date) || take_day(&text, date)) || date->year < 1900 ||
        date->year > 2200)
        return false;
    text += strspn(text, "T_, ");
    take_word(&text, "at ");
    if (isdigit((unsigned char)*text) && (date->has_clock || !take_clock(&text, date)))
        return false;
    return take_zone(&text, date) && !*text;
}

cli_date_order cli_date_order_shown(const cli_date *date) {
    if (!date->may_be_swapped || (date->day > 12) == (date->month > 12))
        return CLI_ORDER_UNKNOWN;
    return date->day > 12 ? CLI_DAY_FIRST : CLI_MONTH_FIRST;
}

double cli_date_seconds(const cli_date *date, cli_date_order order) {
    bool is_swapped = date->may_be_swapped && order == CLI_MONTH_FIRST;
    int month = (is_swapped ? date->day : date->month) - 1;
    int day = is_swapped ? date->month : date->day;
    struct tm fields = {.tm_year = date->year - 1900, .tm_mon = month, .tm_mday = day};
    time_t midnight = timegm(&fields);
    return fields.tm_mon == month && fields.tm_mday == day ? (double)midnight + date->seconds : NAN;
}

cli_time_text cli_describe_time(double unix_seconds) {
    cli_time_text time = {"an unknown time"};
    struct tm fields;
    if (fabs(unix_seconds) < 1e11 && gmtime_r(&(time_t){(time_t)unix_seconds}, &fields))
        strftime(time.text, sizeof time.text, "%Y-%m-%d %H:%M UTC", &fields);
    return time;
}
