#ifndef GPUERG_EXAMPLES_CHECK_H
#define GPUERG_EXAMPLES_CHECK_H

#include <gpuerg/gpuerg.h>
#include <stdio.h>
#include <stdlib.h>

/* Ends the program with the cause if a call has failed. */
static inline void check(erg_status status) {
    if (status != ERG_OK) {
        fprintf(stderr, "%s: %s\n", erg_status_string(status), erg_last_error());
        exit(EXIT_FAILURE);
    }
}

#endif
