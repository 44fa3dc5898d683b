/* Remembers which name a hash stood for, without a lock. It may forget. Thread-safe. */
#ifndef ERGI_TRACE_SITES_MEMO_H
#define ERGI_TRACE_SITES_MEMO_H

#include <gpuerg/core.h>

/* Every name's id fits in these. */
enum { ERGI_NAME_BITS = 20, ERGI_NAME_MASK = (1 << ERGI_NAME_BITS) - 1 };

static inline uint64_t ergi_mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

enum { ERGI_MEMO_BUCKETS = 1 << 15, ERGI_MEMO_WAYS = 4 };

typedef struct {
    _Atomic uint64_t slots[ERGI_MEMO_BUCKETS][ERGI_MEMO_WAYS]; /* the top of a hash, above a name */
} ergi_memo;

/* The latest that was kept; 0 if it is absent. */
uint32_t ergi_memo_find(ergi_memo *memo, uint64_t hash);

/* Returns `name`. */
uint32_t ergi_memo_keep(ergi_memo *memo, uint64_t hash, uint32_t name);

/* The same, in the memo that all parts of a site share. */
uint32_t ergi_memo_get(uint64_t hash);
uint32_t ergi_memo_set(uint64_t hash, uint32_t name);

/* A member of another library's struct. */
#define ERGI_MEMBER(type, object, offset) (*(type const *)((const char *)(object) + (offset)))

#endif
