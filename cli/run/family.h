/* This process's children, adopted ones included, and their descendants. */
#ifndef CLI_RUN_FAMILY_H
#define CLI_RUN_FAMILY_H

#include <stdbool.h>
#include <sys/types.h>

/* free(pids.items) ends it. */
typedef struct {
    pid_t *items;
    size_t count;
} cli_pids;

/* Those that still run, except `ignored` and those in `also_ignored`, which may be NULL. */
cli_pids cli_list_children(pid_t ignored, const cli_pids *also_ignored);

/* Kills the same ones, and the orphans that they leave. For when memory has run out. */
void cli_kill_children(pid_t ignored, const cli_pids *also_ignored);

/* Adds to `family` the descendants of its members. */
void cli_add_descendants(cli_pids *family);

#endif
