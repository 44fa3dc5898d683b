/* A tuning problem in T1, the format of github.com/odgaard/TuningSchema, as the options of
 * `gpuerg tune` that say the same. Its expressions are Python's. */
#ifndef STORE_T1_H
#define STORE_T1_H

#include <gpuerg/program.h>

#include <jansson.h>

typedef struct {
    json_t *options; /* an array of strings */
    char *kernel_path;
    erg_language language;
    json_t *passed_over; /* the names of the settings that are for other tuners */
} t1_problem;

/* Returns NULL, or the cause of a failure, which the caller frees. Free the problem after one too.
 */
char *t1_read(const char *path, t1_problem *problem);
void t1_free(t1_problem *problem);

#endif
