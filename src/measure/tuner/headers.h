/* The user's own files that a source may include, so that a change in one is noticed. */
#ifndef ERGI_MEASURE_TUNER_HEADERS_H
#define ERGI_MEASURE_TUNER_HEADERS_H

#include "base/array.h"

#include <gpuerg/tuner.h>

#include <sys/stat.h>

typedef struct {
    char *path;
    char *name; /* as it was written, which holds wherever the search is started from */
    uint64_t hash;
    struct stat status;
} ergi_header;

typedef ERGI_ARRAY(ergi_header) ergi_headers;

/* Free them after a failure too. */
erg_status ergi_headers_find(const erg_tune_problem *problem, const erg_program_source *source,
                             ergi_headers *headers);
void ergi_headers_free(ergi_headers *headers);

#endif
