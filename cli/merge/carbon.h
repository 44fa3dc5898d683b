/* A job's CO2 and cost. A rank's intensity, PUE and price hold for the energy taken from it. */
#ifndef CLI_MERGE_CARBON_H
#define CLI_MERGE_CARBON_H

#include "merge/node.h"

enum { CLI_CARBON_RATES = 5 };

/* Starts as {0}. */
typedef struct {
    double joules;
    double weighted[CLI_CARBON_RATES]; /* each rate, times the joules that it held for */
    const json_t *first;               /* metadata */
    bool has_many_sources;
} cli_job_carbon;

void cli_job_carbon_add(cli_job_carbon *self, const cli_node_device *device);

/* For the object that has the total of those devices. */
void cli_set_job_carbon(json_t *total, const cli_job_carbon *self, erg_device_kind kind);

#endif
