/* The terminal on standard output, taken over for a live view. It is given back before any signal
 * ends or stops the process. */
#ifndef CLI_WATCH_SCREEN_H
#define CLI_WATCH_SCREEN_H

#include <stdbool.h>

typedef struct {
    int columns;
    int rows;
} cli_screen_size;

/* Call it after setting other handlers of signals: they still run. */
void cli_screen_enter(void);
void cli_screen_leave(void);

cli_screen_size cli_screen_measure(void);

/* Whether it was resized, or taken over again, since cli_screen_show(). */
bool cli_screen_is_stale(void);

/* Shows as many of the lines as fit, each cut at the edge, and then `footer`, which wraps. */
void cli_screen_show(const char *lines, const char *footer);

/* Returns at a key or a signal, or after `seconds`. Says whether the user asked to end. */
bool cli_screen_wait(double seconds);

#endif
