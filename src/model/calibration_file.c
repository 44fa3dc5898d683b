#include "model/calibration_file.h"

#include "base/array.h"
#include "base/error.h"
#include "base/text.h"

#include <gpuerg_private.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "gpuerg-calibration"

/* A new key needs no new version, since readers skip those that they do not know. */
enum { VERSION = 1, LINE_SIZE = 1024, WARNING_BITS = 31 };

typedef struct {
    const char *name;
    size_t offset;
    double least;
    double most;
} figure;

#define FIGURE(name, least, most)                                                                  \
    { #name, offsetof(erg_calibration, name), least, most }
static const figure figures[] = {
    FIGURE(unix_seconds, 0, 1e11),
    FIGURE(power_limit_watts, 1e-3, 2e4),
    FIGURE(idle_watts, 1e-3, 2e4),
    FIGURE(active_watts, 1e-3, 2e4),
    FIGURE(peak_watts, 1e-3, 2e4),
    FIGURE(flops_per_second, 1, 1e21),
    FIGURE(flops_per_joule, 1, 1e21),
    FIGURE(flops_per_joule_error, 0, 1e21),
    FIGURE(bytes_per_second, 1, 1e21),
    FIGURE(bytes_per_joule, 1, 1e21),
    FIGURE(bytes_per_joule_error, 0, 1e21),
    FIGURE(counter_period_seconds, 0, 2),
    FIGURE(counter_period_seconds_error, 0, 2),
    FIGURE(counter_lag_seconds, 0, 0.5),
    FIGURE(counter_lag_seconds_error, 0, 0.5),
    FIGURE(power_lag_seconds, 0, 0.5),
    FIGURE(power_lag_seconds_error, 0, 0.5),
};

static double *member(erg_calibration *calibration, const figure *which) {
    return (double *)((char *)calibration + which->offset);
}

static bool allows(const figure *which, double value) {
    return value >= which->least && value <= which->most;
}

erg_calibration ergi_unknown_calibration(void) {
    erg_calibration calibration = ERG_INIT(erg_calibration);
    for (size_t i = 0; i < ERGI_COUNT_OF(figures); i++)
        *member(&calibration, &figures[i]) = NAN;
    return calibration;
}

typedef struct {
    ergi_calibration_file *file;
    size_t line;
    bool has_version;
    bool has_ended;
    bool has_figure[ERGI_COUNT_OF(figures)];
} parser;

static erg_status damaged(const parser *p, const char *text, const char *complaint) {
    return ERGI_FAIL(ERG_ERROR_IO, "line %zu: \"%.60s\" %s", p->line, text, complaint);
}

static char *trim(char *text) {
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length && strchr(" \t", text[length - 1]))
        text[--length] = '\0';
    return text;
}

static erg_status parse_version(parser *p, const char *name, const char *value) {
    if (strcmp(name, MAGIC) != 0)
        return damaged(p, name, "is not \"" MAGIC "\"");
    unsigned long version = value[strspn(value, "0123456789")] ? 0 : strtoul(value, NULL, 10);
    if (version == 0)
        return damaged(p, value, "is not a version");
    if (version > VERSION)
        return ERGI_FAIL(ERG_ERROR_UNSUPPORTED,
                         "it has version %.20s of the format, and this gpuerg reads up to %d",
                         value, VERSION);
    p->has_version = true;
    return ERG_OK;
}

static erg_status parse_figure(parser *p, size_t index, const char *value) {
    if (p->has_figure[index])
        return damaged(p, figures[index].name, "comes twice");
    p->has_figure[index] = true;
    if (strcmp(value, "unknown") == 0)
        return ERG_OK;
    char *end;
    double number = strtod(value, &end);
    if (end == value || *end)
        return damaged(p, value, "is not a number such as 12.5");
    if (!allows(&figures[index], number))
        return damaged(p, value, "is out of range");
    *member(&p->file->figures, &figures[index]) = number;
    return ERG_OK;
}

static uint32_t parse_warnings(char *codes) {
    uint32_t warnings = 0;
    char *rest;
    for (char *code = strtok_r(codes, " \t", &rest); code; code = strtok_r(NULL, " \t", &rest)) {
        for (int bit = 0; bit < WARNING_BITS; bit++) {
            const char *known = erg_warning_name((erg_warning)(1 << bit));
            warnings |= known && strcmp(code, known) == 0 ? 1U << bit : 0;
        }
    }
    return warnings;
}

static erg_status parse_line(parser *p, char *line) {
    char *name = trim(line);
    if (name[0] == '\0' || name[0] == '#')
        return ERG_OK;
    if (p->has_ended)
        return damaged(p, name, "follows the end");
    char *value = name + strcspn(name, " \t");
    if (*value)
        *value++ = '\0';
    value = trim(value);
    if (!p->has_version)
        return parse_version(p, name, value);
    if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")])
        return damaged(p, name, "is not a key");
    for (size_t i = 0; i < ERGI_COUNT_OF(figures); i++)
        if (strcmp(name, figures[i].name) == 0)
            return parse_figure(p, i, value);
    if (strcmp(name, "device") == 0)
        ERGI_COPY_STRING(p->file->key, value);
    if (strcmp(name, "warnings") == 0)
        p->file->figures.warnings |= parse_warnings(value);
    p->has_ended = strcmp(name, "end") == 0;
    return ERG_OK;
}

static erg_status parse_lines(parser *p, const char *text, size_t bytes) {
    size_t at = erg_mark_bytes(text, bytes);
    for (p->line = 1; at < bytes; p->line++) {
        char line[LINE_SIZE];
        size_t length = 0;
        for (; at < bytes && text[at] != '\n' && text[at] != '\r'; at++) {
            if (text[at] == '\0' || length + 1 == sizeof line)
                return ERGI_FAIL(ERG_ERROR_IO, "line %zu is too long, or not UTF-8 text", p->line);
            line[length++] = text[at];
        }
        line[length] = '\0';
        at += at + 1 < bytes && text[at] == '\r' && text[at + 1] == '\n' ? 2 : 1;
        ERGI_TRY(parse_line(p, line));
    }
    return ERG_OK;
}

erg_status ergi_calibration_parse(const char *text, size_t bytes, ergi_calibration_file *file) {
    *file = (ergi_calibration_file){.figures = ergi_unknown_calibration()};
    parser p = {.file = file};
    locale_t callers;
    ERGI_TRY(ergi_enter_c_locale(&callers));
    erg_status status = parse_lines(&p, text, bytes);
    ergi_leave_c_locale(callers);
    ERGI_TRY(status);
    /* A number that was cut short would still be a number. */
    if (!p.has_ended)
        return ERGI_FAIL(ERG_ERROR_IO, "it is cut short: its last line is not \"end\"");
    const erg_calibration *read = &file->figures;
    if (read->idle_watts > read->active_watts || read->active_watts > read->peak_watts)
        return ERGI_FAIL(ERG_ERROR_IO, "its idle, active and peak power are not in rising order");
    return ERG_OK;
}

erg_status ergi_calibration_format(const ergi_calibration_file *file,
                                   char text[ERGI_CALIBRATION_TEXT_SIZE]) {
    erg_calibration calibration = file->figures;
    ergi_text out = ergi_text_start(text, ERGI_CALIBRATION_TEXT_SIZE);
    locale_t callers;
    ERGI_TRY(ergi_enter_c_locale(&callers));
    ergi_text_add(&out, MAGIC " %d\ndevice %s\n", VERSION, file->key);
    for (const figure *which = figures; which < figures + ERGI_COUNT_OF(figures); which++) {
        double value = *member(&calibration, which);
        if (allows(which, value))
            ergi_text_add(&out, "%s %.10g\n", which->name, value);
        else
            ergi_text_add(&out, "%s unknown\n", which->name);
    }
    ergi_leave_c_locale(callers);
    ergi_text_add(&out, "warnings");
    for (int bit = 0; bit < WARNING_BITS; bit++) {
        const char *code = erg_warning_name((erg_warning)(1 << bit));
        if (code && (calibration.warnings & 1U << bit))
            ergi_text_add(&out, " %s", code);
    }
    ergi_text_add(&out, "\nend\n");
    return ERG_OK;
}
