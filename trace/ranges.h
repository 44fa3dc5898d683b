/* The ranges that the program marks, and which of them were open at each launch. Thread-safe. */
#ifndef ERGI_TRACE_RANGES_H
#define ERGI_TRACE_RANGES_H

#include <gpuerg/core.h>

/* Nested in one thread. Both return the range's depth, from 0; a pop of nothing returns -1. */
int ergi_range_push(const char *name);
int ergi_range_pop(void);

/* The name of the thread's innermost, which no NUL ends; or NULL. */
const char *ergi_range_innermost(size_t *length);

/* Of the whole process. */
uint64_t ergi_range_start(const char *name);
void ergi_range_end(uint64_t id);

/* Calls `on_first_range` once, now if there has been one already. */
void ergi_ranges_watch(void (*on_first_range)(void));

/* Notes the calling thread's ranges for the work of one driver call, and finds their name. */
void ergi_ranges_note_call(uint32_t correlation);
uint32_t ergi_ranges_of_call(uint32_t correlation);

#endif
