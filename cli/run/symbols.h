/* Turns the addresses of a native stack into functions and lines, from the binaries themselves. */
#ifndef CLI_RUN_SYMBOLS_H
#define CLI_RUN_SYMBOLS_H

/* Starts as {0}, and keeps the binaries that it has opened. */
typedef struct {
    void *binaries;
} cli_symbols;

/* From a stack as the channel has it to one as a recording has it, of a program that started
 * at that time. The caller frees it. */
char *cli_symbols_resolve(cli_symbols *symbols, const char *stack, double unix_seconds);

void cli_symbols_free(cli_symbols *symbols);

#endif
