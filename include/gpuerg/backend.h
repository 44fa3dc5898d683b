/* What each back end loaded or why not, and what to install. A scope selects the back ends that
 * erg_device_list() uses for it, and starts no others.
 * Thread safety: these functions may be called from any thread. */
#ifndef GPUERG_BACKEND_H
#define GPUERG_BACKEND_H

#include <gpuerg/device.h>

ERG_BEGIN_DECLS

/* A back end has lost a device, which no list holds, if its status is ERG_ERROR_TIMEOUT, or any
 * failure although it found others. */
typedef struct erg_backend_report {
    size_t size;
    char name[ERG_ID_SIZE]; /* "nvml", "cuda", ... */
    bool is_sensor;         /* otherwise it computes */
    erg_status status;      /* ERG_OK if it loaded, or was not needed */
    int device_count;
    char detail[ERG_MESSAGE_SIZE]; /* what it found, or why it failed */
    char remedy[ERG_MESSAGE_SIZE]; /* what to install; "" when nothing is missing */
    uint8_t reserved[4];
} erg_backend_report;

ERG_API size_t erg_backend_count(erg_device_scope scope);
ERG_API erg_status erg_backend_get_report(erg_device_scope scope, size_t index,
                                          erg_backend_report *report);

/* Why `scope` holds no more devices than it does: a line, indented by two spaces, for each back
 * end and for each device that the environment hides. Returns the full length, as snprintf does. */
ERG_API size_t erg_backends_describe(erg_device_scope scope, char *text, size_t capacity);

ERG_END_DECLS

#endif
