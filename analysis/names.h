/* Kernels' names for people. The caller frees each. */
#ifndef ANALYSIS_NAMES_H
#define ANALYSIS_NAMES_H

/* Drops the return type, parameters, namespaces and lambdas from a demangled name. Template
 * arguments stay, since they are what tells a framework's kernels apart. */
char *name_shorten(const char *name);

/* Demangled, and shortened. */
char *name_of_symbol(const char *symbol);

#endif
