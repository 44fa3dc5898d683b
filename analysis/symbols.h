/* Turns the addresses of a native stack into functions and lines, from the binaries themselves. */
#ifndef ANALYSIS_SYMBOLS_H
#define ANALYSIS_SYMBOLS_H

/* Starts as {0}, and keeps the binaries that it has opened. */
typedef struct {
    void *binaries;
} symbol_files;

/* From a stack as the channel has it to one as a recording has it, of a program that started
 * at that time. The caller frees it. */
char *symbols_resolve(symbol_files *symbols, const char *stack, double unix_seconds);

void symbols_free(symbol_files *symbols);

#endif
