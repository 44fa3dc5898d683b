/* Runs the estimator on saved readings, with the model that gpuerg has of the first device.
 * Each line of standard input is one of:
 *
 *     reading KIND START END VALUE
 *     span LABEL START END           a label of "-" only watches
 *     estimate                       prints "joules joules_error" for each span, and forgets them
 *     total LABEL                    the same, but for that label's total alone */
#include "check.h"

#include <string.h>

enum { MOST_READINGS = 1 << 18 };

static erg_reading readings[MOST_READINGS];
static size_t reading_count;

static erg_sensor_model default_model(void) {
    erg_monitor *monitor = NULL;
    erg_sensor_model model = ERG_INIT(erg_sensor_model);
    check(erg_monitor_start(NULL, &monitor));
    check(erg_monitor_get_sensor_model(monitor, 0, &model));
    erg_monitor_destroy(monitor);
    return model;
}

static void print_energies(erg_analysis *analysis, size_t span_count, const char *label) {
    check(erg_analysis_add_readings(analysis, readings, reading_count));
    for (size_t i = 0; i < (label ? 1 : span_count); i++) {
        erg_energy energy = ERG_INIT(erg_energy);
        check(label ? erg_analysis_label_energy(analysis, label, &energy, NULL)
                    : erg_analysis_span_energy(analysis, i, &energy));
        printf("%.9g %.9g\n", energy.joules, energy.joules_error);
    }
}

static const char *word(void) {
    const char *next = strtok(NULL, " \n");
    return next ? next : "";
}

static double number(void) {
    return strtod(word(), NULL);
}

int main(void) {
    erg_sensor_model model = default_model();
    erg_analysis *analysis = NULL;
    size_t span_count = 0;
    check(erg_analysis_create(&model, &analysis));
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        const char *command = strtok(line, " \n");
        if (command && strcmp(command, "reading") == 0 && reading_count < MOST_READINGS) {
            erg_reading *reading = &readings[reading_count++];
            reading->kind = (erg_reading_kind)number();
            reading->start = number();
            reading->end = number();
            reading->value = number();
        } else if (command && strcmp(command, "span") == 0) {
            const char *label = word();
            double start = number();
            size_t id;
            check(erg_analysis_add_span(analysis, strcmp(label, "-") ? label : NULL, start,
                                        number(), &id));
            span_count++;
        } else if (command && (strcmp(command, "estimate") == 0 || strcmp(command, "total") == 0)) {
            print_energies(analysis, span_count, command[0] == 't' ? word() : NULL);
            erg_analysis_destroy(analysis);
            check(erg_analysis_create(&model, &analysis));
            span_count = 0;
        } else {
            fprintf(stderr, "replay_readings: an unknown line, or too many readings\n");
            return 2;
        }
    }
    erg_analysis_destroy(analysis);
    return 0;
}
