/* The recordings of a job, each without its readings. */
#ifndef CLI_MERGE_PARTS_H
#define CLI_MERGE_PARTS_H

#include "recording/summary.h"

typedef struct {
    const char *path;
    cli_summary summary; /* without regions */
    const char *machine; /* parts with the same one share their devices and their clock */
    double start;        /* on the machine's clock */
    double stop;
    bool has_totals; /* that add up to the summary's energies */
} cli_part;

/* Consecutive parts. */
typedef struct {
    const cli_part *items;
    size_t count;
} cli_part_range;

typedef struct {
    cli_part *items; /* by machine, then by start */
    size_t count;
    size_t duplicates;
} cli_parts;

/* Each recording once, however many of the paths hold it. A file that cannot be read goes to
 * cli_part_failed(). */
cli_parts cli_parts_load(char *const *paths, size_t count, json_t *result);
void cli_parts_free(cli_parts *parts);

/* Names the file in the result's "unreadable". Takes over `failure`, and does nothing if that is
 * NULL. */
void cli_part_failed(json_t *result, const char *path, char *failure);

/* "rank 3", or the file's name outside a job. The caller frees it. */
char *cli_part_name(const cli_part *part);

bool cli_part_is_cut_off(const cli_part *part);

static inline int cli_compare_numbers(double a, double b) {
    return (a > b) - (a < b);
}

#endif
