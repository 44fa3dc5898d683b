/* The recordings of a job, each without its readings. */
#ifndef ANALYSIS_JOB_PARTS_H
#define ANALYSIS_JOB_PARTS_H

#include "store/result.h"

typedef struct {
    const char *path;
    run_summary summary;
    const char *machine; /* parts with the same one share their devices and their clock */
    double start;        /* on the machine's clock */
    double stop;
    bool has_totals; /* that add up to the summary's energies */
} job_part;

typedef struct {
    job_part *items; /* by machine, then by start */
    size_t count;
} job_parts;

/* Starts as {0}; free(files.items) ends it. */
typedef struct {
    unreadable_file *items;
    size_t count;
} unreadable_files;

/* Each recording once, however many of the paths hold it. `duplicates` counts the others. */
job_parts parts_load(char *const *paths, size_t count, bool needs_regions,
                     unreadable_files *unreadable, size_t *duplicates);
void parts_free(job_parts *parts);

/* Takes over `failure`, and does nothing if that is NULL. */
void unreadable_add(unreadable_files *files, const char *path, char *failure);

/* "rank 3", or the file's name outside a job. */
const char *part_name(const job_part *part);

bool part_is_cut_off(const job_part *part);

/* What tells a machine's devices apart. The slices of a board share its sensor. */
const char *physical_id(const erg_device_identity *identity);

static inline int compare_numbers(double a, double b) {
    return (a > b) - (a < b);
}

#endif
