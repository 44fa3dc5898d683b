#ifndef ANALYSIS_DEMANGLE_H
#define ANALYSIS_DEMANGLE_H

/* The symbol itself where it is not C++'s, where its name would be absurdly long, or where
 * libstdc++ is not installed. The caller frees it. */
char *name_demangle(const char *symbol);

#endif
