/* Where the program launches its work: phase, module, operator and stack. It only watches,
 * apart from inductor.h. Thread-safe, apart from the first two. */
#ifndef ERGI_TRACE_SITES_H
#define ERGI_TRACE_SITES_H

#include <gpuerg/core.h>

/* False unless sites are asked for. */
bool ergi_sites_start(void);

/* Call it regularly. It looks for frameworks that were loaded since, and takes the loader's lock.
 */
void ergi_sites_refresh(void);

/* While no work is traced, operators need not be followed. A graph's capture still is. */
void ergi_sites_follow(bool follows);

/* Notes the calling thread's site for the work of one driver call. `hint` is anything that tends to
 * differ between callers, such as the kernel. `shape` is a hash of the call, its kernel and its
 * grid. */
void ergi_sites_note_call(uint32_t correlation, const void *hint, uint64_t shape);

/* A graph keeps its names for good, so its first operator has to be followed too. */
void ergi_sites_note_capture(void);

/* Notes the site of a new node of a graph, and of the copy of one. */
void ergi_sites_note_node(uint64_t node);
void ergi_sites_copy_node(uint64_t original, uint64_t copy);

/* A name, or 0. `node` is 0 outside graphs. */
uint32_t ergi_site_of_work(uint32_t correlation, uint64_t node);

#endif
