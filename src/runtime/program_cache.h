/* Compiled programs on disk. The cache is never the cause of a failure. */
#ifndef ERGI_RUNTIME_PROGRAM_CACHE_H
#define ERGI_RUNTIME_PROGRAM_CACHE_H

#include "runtime/objects.h"

#include <limits.h>

/* The back end's program for source text: restored from the cache, or compiled and then stored. */
erg_status ergi_program_cache_build(erg_context *context, const erg_program_source *source,
                                    void **program);

/* The rest serves a process that compiles for another's context. */

/* The device and its compiler; "" where programs cannot be cached. */
typedef struct {
    char text[PATH_MAX + 1024];
} ergi_cache_target;

void ergi_program_cache_target(const erg_context *context, ergi_cache_target *target);
bool ergi_program_cache_find(const ergi_cache_target *target, const erg_program_source *source,
                             ergi_binary *binary);
void ergi_program_cache_keep(const ergi_cache_target *target, const erg_program_source *source,
                             const ergi_binary *binary);

#endif
