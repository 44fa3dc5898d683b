/* The strings that records give by id. Only their hashes are kept. Thread-safe. */
#ifndef ERGI_TRACE_NAMES_H
#define ERGI_TRACE_NAMES_H

#include <gpuerg/core.h>

/* Sends the string when it is new. 0 if that fails, or if there are too many. */
uint32_t ergi_name_id(const char *text);

/* Likewise for a range's path or part of a site, of which a program can make up any number: they
 * get half the ids. */
uint32_t ergi_name_id_of_path(const char *path);
bool ergi_names_have_run_out(void);

#endif
