/* Kernels' names for people. The caller frees each. */
#ifndef ANALYSIS_NAMES_H
#define ANALYSIS_NAMES_H

#include <stddef.h>

/* Drops the return type, parameters, namespaces and lambdas from a demangled name. Template
 * arguments stay, since they are what tells a framework's kernels apart. */
char *name_shorten(const char *name);

/* Demangled, and shortened. */
char *name_of_symbol(const char *symbol);

/* At most that many bytes of whole characters, and "…" for what is left out. Names differ at their
 * ends, so it is the middle that goes. */
char *name_fit(const char *name, size_t bytes);

#endif
