#include "names.h"

#include "base/channel.h"
#include "base/table.h"
#include "log.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_NAMES = 1 << 19 };

static struct registry {
    pthread_mutex_t mutex;
    ergi_table ids;
    atomic_bool has_overflowed;
} names = {.mutex = PTHREAD_MUTEX_INITIALIZER};

/* A child has a ring of its own, in which nothing is named yet. */
static void enter_child(void) {
    if (pthread_mutex_trylock(&names.mutex) == 0) /* else the table may be half changed */
        free(names.ids.slots);
    names = (struct registry){.mutex = PTHREAD_MUTEX_INITIALIZER};
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, enter_child);
}

static uint32_t add(const char *text, uint64_t hash, size_t limit) {
    if (names.ids.count >= limit) {
        if (!names.has_overflowed)
            ergi_notify("too_many_names",
                        "the program has more than %zu names of ranges, sites and kernels: further "
                        "ranges count as the range around them, and further sites have no module, "
                        "operator or line",
                        limit);
        names.has_overflowed = true;
        return 0;
    }
    erg_channel_name name = {.id = (uint32_t)names.ids.count + 1};
    bool is_added = ergi_channel_send(ERG_CHANNEL_NAME, &name, sizeof name, text, NULL) &&
                    ergi_table_set(&names.ids, hash, name.id);
    return is_added ? name.id : 0;
}

static uint32_t find_or_add(const char *text, size_t limit) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    uint64_t hash = ergi_hash_text(text);
    pthread_mutex_lock(&names.mutex);
    uint32_t id = ergi_table_get(&names.ids, hash);
    if (!id)
        id = add(text, hash, limit);
    pthread_mutex_unlock(&names.mutex);
    return id;
}

uint32_t ergi_name_id(const char *text) {
    return find_or_add(text, MOST_NAMES);
}

bool ergi_names_have_run_out(void) {
    return names.has_overflowed;
}

uint32_t ergi_name_id_of_path(const char *path) {
    return find_or_add(path, MOST_NAMES / 2);
}
