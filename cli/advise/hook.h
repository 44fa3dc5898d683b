/* The command's side of sitecustomize.py, which makes the changes within a program. */
#ifndef CLI_ADVISE_HOOK_H
#define CLI_ADVISE_HOOK_H

#include "store/field.h"

enum { HOOK_MOST_LOSSES = 16, HOOK_MOST_LINES = 32 };

typedef struct {
    const char *change, *text;
} hook_line;

typedef struct {
    bool has_torch;
    hook_line lines[HOOK_MOST_LINES]; /* that would make the changes which took effect */
    size_t line_count;
    double losses[HOOK_MOST_LOSSES]; /* the first */
    size_t loss_count;
    double pass_seconds; /* from one backward pass to the next, late in the run; or NaN */
} hook_report;

/* Puts it into the environment, for programs that start from now on. Returns an exit status. */
int hook_install(const char *folder);

/* For the next program, with blanks between them. */
void hook_ask_for(const char *changes);

/* What the last program reported, which is then forgotten. Its pace is that of the last `seconds`.
 */
hook_report hook_take_report(const char *folder, double seconds);

#endif
