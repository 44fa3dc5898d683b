/* Keeps the cache within its size. An entry's time of modification is that of its last use. */
#ifndef ERGI_RUNTIME_PROGRAM_CACHE_TRIM_H
#define ERGI_RUNTIME_PROGRAM_CACHE_TRIM_H

#include <stdint.h>

/* Deletes the entries of the folder that were used longest ago, until the others fit. */
void ergi_program_cache_trim(const char *path, int64_t most_bytes);

#endif
