/* Lets Ctrl-C, or SIGTERM, end a measurement with its figures so far. */
#ifndef CLI_CORE_INTERRUPT_H
#define CLI_CORE_INTERRUPT_H

#include <stdbool.h>

/* Another signal, a second or more after the first, ends the process: a kernel may never return. */
void cli_catch_interrupts(void);
bool cli_was_interrupted(void);

#endif
