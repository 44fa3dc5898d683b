#include "base/fork.h"

#include "base/error.h"

#include <pthread.h>

/* Written only in a new child, which has one thread. */
static unsigned current_generation = 1;

static void enter_child(void) {
    current_generation++;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, enter_child);
}

unsigned ergi_generation(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    return current_generation;
}

bool ergi_is_inherited(unsigned generation) {
    return generation != current_generation;
}

erg_status ergi_check_generation(unsigned generation) {
    if (ergi_is_inherited(generation))
        return ERGI_FAIL(ERG_ERROR_FORKED, "this handle was made before fork(), and only the "
                                           "parent process can use it");
    return ERG_OK;
}
