#include "store/carbon/dates.h"

#include "common/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define DIGITS "0123456789"
#define SECONDS_PER_DAY 86400.0
#define SPREADSHEET_EPOCH 25569.0 /* 1970-01-01 as a spreadsheet's day number */
#define FORMATS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* What follows the first of the formats that fits, or NULL. */
static const char *take(const char *text, const char *const *formats, struct tm *fields) {
    for (; *formats; formats++) {
        struct tm found = *fields;
        const char *rest = strptime(text, *formats, &found);
        if (rest && !(*rest && strchr(DIGITS ":/", *rest)) && found.tm_year >= 0 &&
            found.tm_year < 300) {
            *fields = found;
            return rest;
        }
    }
    return NULL;
}

static const char *take_day(const char *text, date_order order, struct tm *fields) {
    const char *rest = take(text, FORMATS("%a, ", "%a "), fields);
    text = rest ? rest : text;
    rest = take(text,
                FORMATS("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y", "%d %b %Y",
                        "%d-%b-%Y", "%d-%b-%y", "%d %b %y", "%b %d, %Y", "%b %d %Y"),
                fields);
    if (!rest && strspn(text, DIGITS) == 8)
        rest = take(text, FORMATS("%Y%m%d"), fields);
    if (!rest)
        rest = take(text,
                    order == MONTH_FIRST ? FORMATS("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y")
                                         : FORMATS("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y"),
                    fields);
    if (!rest && (rest = take(text, FORMATS("%Y-%m", "%b %Y"), fields)) && *rest)
        return NULL;
    return rest;
}

/* A year, seconds or milliseconds since 1970, or a spreadsheet's days. */
static const char *take_count(const char *text, table_date *date) {
    char *rest, number[32];
    size_t digits = strspn(text, DIGITS), length = strcspn(text, " ");
    if (length >= sizeof number)
        return NULL;
    snprintf(number, sizeof number, "%.*s", (int)length, text);
    if (number[digits] == ',')
        number[digits] = '.';
    double count = strtod(number, &rest);
    if (rest != number + length)
        return NULL;
    if (digits == 4 && count == floor(count) && count >= 1900 && count < 2200) {
        date->seconds = (double)timegm(&(struct tm){.tm_year = (int)count - 1900, .tm_mday = 1});
    } else if (digits == 5 && count >= 40000 && count < 60000) {
        date->seconds = 60 * round((count - SPREADSHEET_EPOCH) * SECONDS_PER_DAY / 60);
        date->has_clock = count != floor(count);
    } else if ((digits == 13 && count < 2e12) ||
               (digits == 10 && count < 2e9)) { /* not 2024013112 */
        *date = (table_date){digits == 13 ? count / 1000 : count, 0, .has_clock = true};
    } else {
        return NULL;
    }
    return text + length;
}

static const char *take_clock(const char *text, table_date *date) {
    /* The end of the last hour of a day. */
    bool is_midnight = strncmp(text, "24:00", strlen("24:00")) == 0;
    struct tm fields = {0};
    const char *rest = take(text + (is_midnight ? strlen("24") : 0),
                            is_midnight ? FORMATS(":%M:%S", ":%M")
                                        : FORMATS("%I:%M:%S %p", "%I:%M %p", "%I %p", "%H:%M:%S",
                                                  "%H:%M", "%H%M%S", "%H%M", "%H"),
                            &fields);
    /* strptime() would take "130" for 13:00, and "2500" for 02:50. */
    size_t digits = strspn(text, DIGITS);
    if (!rest || date->has_clock || (digits > 2 && (digits % 2 || strncmp(text, "24", 2) >= 0)))
        return NULL;
    date->has_clock = true;
    date->seconds += is_midnight * SECONDS_PER_DAY + 3600.0 * fields.tm_hour + 60 * fields.tm_min +
                     fields.tm_sec;
    return *rest == '.' && strchr(text, ':') ? rest + 1 + strspn(rest + 1, DIGITS) : rest;
}

double zone_offset(const char *text) {
    /* Not those with several meanings, such as CST, PST, BST and IST. */
    static const struct {
        const char *name;
        int hours;
    } names[] = {{"Z", 0},    {"UTC", 0},  {"GMT", 0}, {"EST", -5}, {"EDT", -4}, {"MDT", -6},
                 {"PDT", -7}, {"CEST", 2}, {"CET", 1}, {"JST", 9},  {"KST", 9}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(text, names[i].name) == 0)
            return 3600.0 * names[i].hours;
    text += strncasecmp(text, "UTC", 3) == 0 || strncasecmp(text, "GMT", 3) == 0 ? 3 : 0;
    text += strspn(text, " ");
    int sign = (*text == '+') - (*text == '-');
    struct tm fields = {0};
    const char *rest = sign ? take(text + 1, FORMATS("%H:%M", "%H", "%H%M"), &fields) : NULL;
    return rest && !*rest && fields.tm_hour <= (sign > 0 ? 14 : 12) && fields.tm_min % 15 == 0
               ? sign * (3600.0 * fields.tm_hour + 60 * fields.tm_min)
               : NAN;
}

bool date_parse(const char *text, date_order order, table_date *date) {
    *date = (table_date){.offset_seconds = NAN};
    struct tm fields = {.tm_mday = 1};
    const char *rest = take_count(text, date);
    if (!rest && (rest = take_day(text, order, &fields))) {
        int day = fields.tm_mday;
        date->seconds = (double)timegm(&fields);
        rest = fields.tm_mday == day ? rest : NULL;
    }
    if (rest && *(rest += strspn(rest, "T_, ")) && strchr(DIGITS, *rest))
        rest = take_clock(rest, date);
    if (!rest || (*(rest += strspn(rest, " ")) && isnan(date->offset_seconds = zone_offset(rest))))
        return false;
    gmtime_r(&(time_t){(time_t)date->seconds}, &fields);
    date->starts_month = fields.tm_mday == 1 && fmod(date->seconds, SECONDS_PER_DAY) == 0;
    date->starts_year = date->starts_month && fields.tm_mon == 0;
    return true;
}

/* The C library takes a zone that it does not know for UTC. */
bool zone_is_known(const char *name) {
    const char *folder = getenv("TZDIR");
    char *path = text_format("%s/%s", folder && *folder ? folder : "/usr/share/zoneinfo", name);
    bool is_known = strcmp(name, "UTC") == 0 || file_starts_with(path, "TZif", strlen("TZif"));
    free(path);
    return is_known;
}

static void set_zone(const char *name) {
    if ((name ? setenv("TZ", name, true) : unsetenv("TZ")) != 0)
        out_of_memory();
    tzset();
}

void zone_convert(const char *name, double *const *times, size_t count) {
    const char *inherited = getenv("TZ"); /* a program that is to run gets it back */
    char *saved = inherited ? text_format("%s", inherited) : NULL;
    set_zone(name);
    for (size_t i = 0; i < count; i++) {
        struct tm fields;
        gmtime_r(&(time_t){(time_t)*times[i]}, &fields);
        fields.tm_isdst = -1;
        *times[i] = (double)mktime(&fields);
    }
    set_zone(saved);
    free(saved);
}

short_text spell_date(double unix_seconds) {
    short_text time = {"an unknown time"};
    struct tm fields;
    if (fabs(unix_seconds) < 1e11 && gmtime_r(&(time_t){(time_t)unix_seconds}, &fields))
        strftime(time.text, sizeof time.text, "%Y-%m-%d %H:%M UTC", &fields);
    return time;
}
