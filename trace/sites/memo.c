#include "sites/memo.h"

#include <stdatomic.h>

enum { BUCKETS = 1 << 15, WAYS = 4 };

static _Atomic uint64_t slots[BUCKETS][WAYS]; /* the top of a hash, above a name */

uint32_t ergi_memo_get(uint64_t hash) {
    for (int way = 0; way < WAYS; way++) {
        uint64_t slot = atomic_load_explicit(&slots[hash % BUCKETS][way], memory_order_acquire);
        if ((slot ^ hash) >> ERGI_NAME_BITS == 0)
            return slot & ERGI_NAME_MASK;
    }
    return 0;
}

uint32_t ergi_memo_set(uint64_t hash, uint32_t name) {
    _Atomic uint64_t *bucket = slots[hash % BUCKETS];
    for (int way = WAYS - 1; name && way >= 0; way--)
        bucket[way] = way ? bucket[way - 1] : hash >> ERGI_NAME_BITS << ERGI_NAME_BITS | name;
    return name;
}
