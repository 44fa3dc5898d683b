/* The devices of one erg_init(), and what the back ends said. Private to the device layer.
 *
 * A reference to a device is a reference to its registry, so a device that outlives erg_shutdown()
 * can still reach its board and start a compute driver. */
#ifndef ERGI_DEVICE_REGISTRY_H
#define ERGI_DEVICE_REGISTRY_H

#include "base/text.h"
#include "compute/backend.h"
#include "device/attachment.h"
#include "device/merge.h"
#include "sensor/sensor.h"

#include <gpuerg/backend.h>

#include <pthread.h>
#include <stdatomic.h>

enum { ERGI_MAX_FRAMEWORKS = 3, ERGI_MAX_SENSOR_BACKENDS = 8 };

/* Between the ranks that devices start with, so that a vendor's GPUs can be ordered in the gap. */
enum { ERGI_RANK_STEP = 1024 };

typedef struct ergi_registry ergi_registry;
typedef ERGI_ARRAY(erg_device *) ergi_device_list;

struct erg_device {
    /* Fixed before any caller sees the device. */
    unsigned generation;
    ergi_registry *registry;
    erg_device *board;
    ergi_sensor *sensor; /* its own, readable or not */
    const ergi_sensor_backend *sensor_backend;
    bool is_early; /* a sensor showed it before any compute driver started */
    char unique_id[ERG_ID_SIZE];
    ergi_hardware_id id;

    _Atomic(ergi_attachment *) attachment;
    atomic_int unanswered_questions; /* about its state, which a blocked driver still holds */

    /* Guarded by the registry's locks. */
    ergi_sighting sighting;                                /* `id`, with what later drivers added */
    const ergi_compute_device *views[ERGI_MAX_FRAMEWORKS]; /* as in ergi_compute_backends */
    const char *hidden_by; /* an environment variable, or another cause */
    bool is_withheld;      /* so that no variable can show it */
    size_t rank;           /* among the early GPUs */
};

typedef struct {
    bool tried;
    erg_status status;
    size_t found;
    char message[ERG_MESSAGE_SIZE]; /* the failure, or why a sensor that it found is unreadable */
} ergi_outcome;

typedef enum { ERGI_KNOWS_NOTHING, ERGI_KNOWS_VISIBLE, ERGI_KNOWS_ORDER } ergi_knowledge;

struct ergi_registry {
    atomic_size_t references;

    /* Writers hold both locks, in this order, and readers either. Only `starting` is held while a
     * driver works, so a slow one does not hold up readers. */
    pthread_mutex_t starting;
    pthread_mutex_t lock;

    ergi_device_list devices; /* in the order of their discovery */
    ergi_outcome sensors[ERGI_MAX_SENSOR_BACKENDS];
    ergi_outcome frameworks[ERGI_MAX_FRAMEWORKS];
    ergi_compute_device_list views[ERGI_MAX_FRAMEWORKS];
    ergi_knowledge knowledge;
    char visibility_note[ERG_MESSAGE_SIZE]; /* why the visible devices are not known exactly */
};

/* An empty one, with one reference. */
erg_status ergi_registry_create(ergi_registry **created);
void ergi_registry_release(ergi_registry *registry);

/* Its place in ergi_compute_backends, or -1 if this build lacks it. */
int ergi_framework_slot(erg_framework framework);

/* The caller of these holds a lock. */
const ergi_compute_device *ergi_preferred_view(const erg_device *device);
bool ergi_is_visible(const erg_device *device);

#endif
