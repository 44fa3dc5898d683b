/* A tuning problem in T1, the format of github.com/odgaard/TuningSchema, as the options of
 * `gpuerg tune` that say the same. Its expressions are Python's. */
#ifndef STORE_T1_H
#define STORE_T1_H

#include "store/field.h"

#include <gpuerg/program.h>

typedef struct {
    text_list options;
    const char *kernel_path;
    erg_language language;
    text_list passed_over; /* the names of the settings that are for other tuners */
} t1_problem;

/* Returns NULL, or the cause of a failure, which the caller frees. The problem is in the arena. */
char *t1_read(const char *path, t1_problem *problem);

#endif
