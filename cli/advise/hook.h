/* The command's side of sitecustomize.py, which makes the changes within a program. */
#ifndef CLI_ADVISE_HOOK_H
#define CLI_ADVISE_HOOK_H

#include "analysis/advice/proof.h"

/* Puts it into the environment, for programs that start from now on. Returns an exit status. */
int hook_install(const char *folder);

/* For the next program, with blanks between them. */
void hook_ask_for(const char *changes);

/* What the last program reported, which is then forgotten. Its pace is that of the last `seconds`.
 */
hook_report hook_take_report(const char *folder, double seconds);

#endif
