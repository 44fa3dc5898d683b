#include "device/init.h"

#include "base/error.h"
#include "device/discovery.h"
#include "sensor/sysfs.h"

static pthread_mutex_t current_lock = PTHREAD_MUTEX_INITIALIZER;
static ergi_registry *current;
static size_t init_count;

/* The parent's registry may be locked or half built, so the child leaves it and starts afresh. */
static void forget_parent(void) {
    pthread_mutex_init(&current_lock, NULL);
    current = NULL;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_parent);
}

static void lock_current(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&current_lock);
}

/* A shortage may pass, but a sensor that it hid would be missing from every later total. */
static erg_status discover_sensors(ergi_registry *registry) {
    unsigned shortages = ergi_sysfs_shortages();
    ERGI_TRY(ergi_discover_sensors(registry));
    if (ergi_sysfs_shortages() != shortages)
        return ERGI_FAIL(ERG_ERROR_OUT_OF_MEMORY,
                         "cannot look for sensors: out of memory or of file descriptors");
    for (size_t slot = 0; slot < ERGI_MAX_SENSOR_BACKENDS; slot++)
        if (registry->sensors[slot].status == ERG_ERROR_OUT_OF_MEMORY)
            return ERGI_FAIL(ERG_ERROR_OUT_OF_MEMORY, "cannot look for sensors: %s",
                             registry->sensors[slot].message);
    return ERG_OK;
}

static erg_status ensure_current(void) {
    if (current)
        return ERG_OK;
    ergi_registry *registry;
    ERGI_TRY(ergi_registry_create(&registry));
    erg_status status = discover_sensors(registry);
    if (status == ERG_OK)
        current = registry;
    else
        ergi_registry_release(registry);
    return status;
}

erg_status ergi_registry_acquire(ergi_registry **registry) {
    lock_current();
    erg_status status = ensure_current();
    if (status == ERG_OK)
        atomic_fetch_add(&current->references, 1);
    *registry = current;
    pthread_mutex_unlock(&current_lock);
    return status;
}

erg_status erg_init(void) {
    lock_current();
    erg_status status = ensure_current();
    if (status == ERG_OK)
        init_count++;
    pthread_mutex_unlock(&current_lock);
    return status;
}

void erg_shutdown(void) {
    ergi_registry *dropped = NULL;
    lock_current();
    if (init_count == 0 || --init_count == 0) {
        dropped = current;
        current = NULL;
    }
    pthread_mutex_unlock(&current_lock);
    ergi_registry_release(dropped);
}
