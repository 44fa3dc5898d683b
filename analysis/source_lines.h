/* Puts the user's own lines into a recording while the program runs. A report that read them itself
 * would show an edited file's lines, or any file that a recording names. */
#ifndef ANALYSIS_SOURCE_LINES_H
#define ANALYSIS_SOURCE_LINES_H

/* A resolved stack, in which the frames that can be a launch's line have their source. A file that
 * was changed after `unix_seconds` gives none. The caller frees it. */
char *stack_add_source_lines(const char *stack, double unix_seconds);

#endif
