/* Compiled programs on disk. The cache is never the cause of a failure. */
#ifndef ERGI_RUNTIME_PROGRAM_CACHE_H
#define ERGI_RUNTIME_PROGRAM_CACHE_H

#include "runtime/objects.h"

/* The back end's program for source text: restored from the cache, or compiled and then stored. */
erg_status ergi_program_cache_build(erg_context *context, const erg_program_source *source,
                                    void **program);

#endif
