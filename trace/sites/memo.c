#include "sites/memo.h"

#include <stdatomic.h>

static ergi_memo shared;

uint32_t ergi_memo_find(ergi_memo *memo, uint64_t hash) {
    _Atomic uint64_t *bucket = memo->slots[hash % ERGI_MEMO_BUCKETS];
    for (int way = 0; way < ERGI_MEMO_WAYS; way++) {
        uint64_t slot = atomic_load_explicit(&bucket[way], memory_order_acquire);
        if ((slot ^ hash) >> ERGI_NAME_BITS == 0)
            return slot & ERGI_NAME_MASK;
    }
    return 0;
}

uint32_t ergi_memo_keep(ergi_memo *memo, uint64_t hash, uint32_t name) {
    _Atomic uint64_t *bucket = memo->slots[hash % ERGI_MEMO_BUCKETS];
    for (int way = ERGI_MEMO_WAYS - 1; name && way >= 0; way--)
        bucket[way] = way ? bucket[way - 1] : hash >> ERGI_NAME_BITS << ERGI_NAME_BITS | name;
    return name;
}

uint32_t ergi_memo_get(uint64_t hash) {
    return ergi_memo_find(&shared, hash);
}

uint32_t ergi_memo_set(uint64_t hash, uint32_t name) {
    return ergi_memo_keep(&shared, hash, name);
}
